"""How the terminal asks the sidecar for something: one JSON request, one JSON answer."""

import _socket
import json
from contextlib import closing, suppress
from typing import Any

from cheap_labor.base.errors import UserError
from cheap_labor.launch import wire

_READY_SECONDS = 0.5


def call(name: str, **arguments: Any) -> Any:
    """Runs a function of `server/control.py`, starting the sidecar if need be."""
    return _answer_on(wire.open_door("control", _request(name, arguments)))


def call_if_running(name: str, **arguments: Any) -> Any:
    """Like `call`, but None where no sidecar runs."""
    return _answer_on(wire.try_door("control", _request(name, arguments)))


def call_if_ready(name: str, **arguments: Any) -> Any:
    """For work that the caller can do itself: None unless a sidecar takes the call at once, and succeeds."""
    with suppress(OSError, UserError):
        return _answer_on(wire.try_door("control", _request(name, arguments), _READY_SECONDS))
    return None


def _answer_on(connection: _socket.socket | None) -> Any:
    if connection is None:
        return None
    with closing(connection):
        connection.settimeout(None)
        return _result(wire.read_to_end(connection))


def _request(name: str, arguments: dict[str, Any]) -> bytes:
    return wire.sized(json.dumps([name, arguments]).encode())


def _result(answer: bytes) -> Any:
    if not answer:
        raise UserError("The sidecar stopped before it answered. Try again; `cheap-labor logs` may say why.")
    reply = json.loads(answer)
    if "error" in reply:
        raise UserError(reply["error"])
    return reply["result"]
