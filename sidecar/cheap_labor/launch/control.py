"""How the terminal asks the sidecar for something: one JSON request, one JSON answer."""

import _socket
import json
from collections.abc import Callable
from contextlib import closing
from typing import Concatenate, ParamSpec, TypeVar, cast

from cheap_labor.base.errors import UserError
from cheap_labor.launch import wire
from cheap_labor.launch.control_calls import Calls

_P = ParamSpec("_P")
_R = TypeVar("_R")


def call(method: Callable[Concatenate[Calls, _P], _R], *_: _P.args, **arguments: _P.kwargs) -> _R:
    """Has the sidecar run a method of `Calls`, starting it if need be."""
    connection = wire.open_door("control", _request(method.__name__, arguments))
    return cast(_R, _read_result(connection))


def call_if_running(
    method: Callable[Concatenate[Calls, _P], _R], *_: _P.args, **arguments: _P.kwargs
) -> _R | None:
    """Like `call`, but None where no sidecar runs."""
    if connection := wire.try_door("control", _request(method.__name__, arguments)):
        return cast(_R, _read_result(connection))
    return None


def _request(name: str, arguments: object) -> bytes:
    return wire.sized(json.dumps([name, arguments]).encode())


def _read_result(connection: _socket.socket) -> object:
    with closing(connection):
        connection.settimeout(None)
        answer = wire.read_to_end(connection)
    if not answer:
        raise UserError("The sidecar stopped before it answered. Try again; `cheap-labor logs` may say why.")
    reply = json.loads(answer)
    if "error" in reply:
        raise UserError(reply["error"])
    return reply["result"]
