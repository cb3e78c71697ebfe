"""How the terminal asks the sidecar for something: one JSON request, one JSON answer."""

import json
from contextlib import closing
from typing import Any

from cheap_labor.base.errors import UserError
from cheap_labor.launch import wire


def call(name: str, **arguments: Any) -> Any:
    """Runs a function of `server/control.py`, starting the sidecar if need be."""
    with closing(wire.open_door("control", _request(name, arguments))) as connection:
        return _result(wire.read_to_end(connection))


def call_if_running(name: str, **arguments: Any) -> Any:
    """Like `call`, but None where no sidecar runs."""
    connection = wire.try_door("control", _request(name, arguments))
    if connection is None:
        return None
    with closing(connection):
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
