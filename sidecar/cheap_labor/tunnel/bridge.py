"""Asks the bridge's socket as tunnel-client does, to see whether calls can be delivered."""

import time

from cheap_labor.base import socket_http, state_dirs

_PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
_STARTING_SECONDS = 15


def fault() -> str | None:
    """Why the bridge doesn't answer, or None if it does."""
    try:
        socket_http.fetch(state_dirs.bridge_socket(), "/mcp", _PING, _STARTING_SECONDS)
    except OSError as error:
        return error.strerror or str(error)
    return None


def await_answer() -> None:
    """Gives a sidecar that is starting time to do so."""
    deadline = time.monotonic() + _STARTING_SECONDS
    while fault() and time.monotonic() < deadline:
        time.sleep(0.02)
