"""Joins a client's standard streams to a door, and opens the door again if the sidecar goes."""

import _socket
import json
import os
import select
import sys
import time
from abc import ABC, abstractmethod
from contextlib import suppress

from cheap_labor.launch import wire

Message = dict[str, object]

_STDIN = 0
_CHUNK = 1 << 18
_RESTARTED = (
    "The cheap-labor sidecar restarted during this request. It may have taken effect: check, then retry."
)
_REPLAY_ID = "cheap-labor-reconnect"
_PARSE_ERROR, _INVALID_REQUEST, _INTERNAL_ERROR = -32700, -32600, -32603


class Relay(ABC):
    """Passes whole messages only, so that a crash on either side never leaves half of one."""

    def __init__(self, door: str) -> None:
        self.door = door
        self.connection: _socket.socket | None = None
        self.unanswered: dict[str, Message] = {}
        self.has_input = True

    @abstractmethod
    def take(self, pending: bytearray, data: bytes) -> list[bytes]:
        """Adds `data` to `pending`, and takes the bodies of the whole messages out of it."""

    @abstractmethod
    def framed(self, body: bytes) -> bytes:
        """One message as it goes on the wire."""

    def from_client(self, body: bytes, message: Message) -> None:
        if "method" in message and "id" in message:
            self.unanswered[repr(message["id"])] = message
        self.send(body)

    def from_sidecar(self, body: bytes, message: Message) -> None:
        if "method" not in message:
            self.unanswered.pop(repr(message.get("id")), None)
        self.reply(body)

    def on_end_of_input(self) -> None:
        self.has_input = False

    def on_disconnect(self) -> None:
        for request in self.unanswered.values():
            self.refuse(request["id"], _INTERNAL_ERROR, _RESTARTED)
        self.unanswered = {}

    def send(self, body: bytes) -> None:
        self.connection = self.connection or wire.open_door(self.door)
        with suppress(ConnectionError):  # the next read sees the end, and reconnects
            self.connection.sendall(self.framed(body))

    def reply(self, body: bytes) -> None:
        sys.stdout.buffer.write(self.framed(body))
        sys.stdout.buffer.flush()

    def refuse(self, request_id: object, code: int, reason: str) -> None:
        self.reply(_encoded({"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": reason}}))

    def run(self) -> None:
        try:
            self.connection = wire.open_door(self.door)
            self._pump()
        except (BrokenPipeError, KeyboardInterrupt):
            os._exit(0)
        except (OSError, ValueError) as error:
            sys.exit(f"cheap-labor: {error}")

    def _pump(self) -> None:
        inbound, outbound = bytearray(), bytearray()
        while self.has_input or self.unanswered:
            if self._wait_for_either() == _STDIN:
                data = os.read(_STDIN, _CHUNK)
                for body in self.take(inbound, data):
                    self._admit(body)
                if not data:
                    self.on_end_of_input()
            elif data := self._receive():
                for body in self.take(outbound, data):
                    self.from_sidecar(body, json.loads(body))
            else:
                outbound.clear()
                self.on_disconnect()

    def _wait_for_either(self) -> int:
        """The sidecar comes first, so that its end is seen before anything more is sent."""
        sources = []
        if self.connection:
            sources.append(self.connection.fileno())
        if self.has_input:
            sources.append(_STDIN)
        readable, _, _ = select.select(sources, [], [])
        return readable[0]

    def _admit(self, body: bytes) -> None:
        """Refuses what the sidecar would drop in silence, or answer under no id that we could match."""
        try:
            message = json.loads(body.decode(errors="replace"))
        except (ValueError, RecursionError):
            return self.refuse(None, _PARSE_ERROR, "That message isn't JSON.")
        if not isinstance(message, dict):
            return self.refuse(None, _INVALID_REQUEST, "Send one JSON object at a time, and no batch.")
        if "method" in message and "id" in message and type(message["id"]) not in (int, str):
            return self.refuse(None, _INVALID_REQUEST, "A request's id is a string or a whole number.")
        if message.keys().isdisjoint(("method", "result", "error")):
            return self.refuse(message.get("id"), _INVALID_REQUEST, "A request needs a method.")
        return self.from_client(body, message)

    def _receive(self) -> bytes:
        assert self.connection
        with suppress(ConnectionError):
            if data := self.connection.recv(_CHUNK):
                return data
        self.connection.close()
        self.connection = None
        return b""


class McpRelay(Relay):
    """The sidecar keeps no MCP session, so the next message simply opens the door again."""

    def __init__(self, door: str) -> None:
        super().__init__(door)
        self._repeated: list[Message] = []

    def take(self, pending: bytearray, data: bytes) -> list[bytes]:
        pending += data
        if b"\n" not in data:
            return []
        *lines, rest = bytes(pending).split(b"\n")
        pending[:] = rest
        return [line for line in lines if line.strip()]

    def framed(self, body: bytes) -> bytes:
        return body + b"\n"

    def from_client(self, body: bytes, message: Message) -> None:
        params = message.get("params")
        if message.get("method") == "notifications/cancelled" and isinstance(params, dict):
            self.unanswered.pop(repr(params.get("requestId")), None)
        super().from_client(body, message)

    def on_disconnect(self) -> None:
        """The guard's tools only read, so a request to them is simply made again, once."""
        repeatable = self.unanswered.values() if self.door == "mcp" else ()
        again = [request for request in repeatable if request not in self._repeated]
        self.unanswered = {key: each for key, each in self.unanswered.items() if each not in again}
        super().on_disconnect()
        self._repeated = again
        for request in again:
            self.from_client(_encoded(request), request)


class LspRelay(Relay):
    """An editor waits to be told things, so this reconnects at once and repeats the handshake."""

    def __init__(self, door: str) -> None:
        super().__init__(door)
        self._handshake: list[Message] = []
        # What takes back each diagnostic and progress bar on show, since a new sidecar knows none of them.
        self._withdrawals: dict[str, Message] = {}
        self._is_shut_down = False
        self._connected = time.monotonic()
        self._pause = 0.0

    def take(self, pending: bytearray, data: bytes) -> list[bytes]:
        pending += data
        bodies = []
        while (end := pending.find(b"\r\n\r\n")) >= 0:
            length = pending[:end].lower().partition(b"content-length:")[2].partition(b"\r")[0]
            if not length.strip().isdigit():
                raise ValueError("`lsp` speaks the Language Server Protocol, and got no Content-Length")
            start, stop = end + 4, end + 4 + int(length)
            if len(pending) < stop:
                break
            bodies.append(bytes(pending[start:stop]))
            del pending[:stop]
        return bodies

    def framed(self, body: bytes) -> bytes:
        return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)

    def from_client(self, body: bytes, message: Message) -> None:
        method = message.get("method")
        if method == "exit":
            os._exit(0 if self._is_shut_down else 1)
        self._is_shut_down |= method == "shutdown"
        if method == "initialize":
            self._handshake.append({**message, "id": _REPLAY_ID})
        elif method in ("initialized", "workspace/didChangeWorkspaceFolders"):
            self._handshake.append(message)
        super().from_client(body, message)

    def from_sidecar(self, body: bytes, message: Message) -> None:
        match message:
            case {"id": id} if id == _REPLAY_ID:
                return
            case {"method": "textDocument/publishDiagnostics", "params": {"uri": uri, "diagnostics": shown}}:
                self._note(uri, bool(shown), message | {"params": {"uri": uri, "diagnostics": []}})
            case {"method": "$/progress", "params": {"token": token, "value": {"kind": kind}}}:
                ending = {"token": token, "value": {"kind": "end"}}
                self._note(token, kind != "end", message | {"params": ending})
        super().from_sidecar(body, message)

    def _note(self, name: str, is_shown: bool, withdrawal: Message) -> None:
        if is_shown:
            self._withdrawals[name] = withdrawal
        else:
            self._withdrawals.pop(name, None)

    def on_end_of_input(self) -> None:
        """A command may be waiting for the editor that has gone, so the sidecar is told at once."""
        super().on_end_of_input()
        if self.connection:
            with suppress(OSError):
                self.connection.shutdown(_socket.SHUT_WR)

    def on_disconnect(self) -> None:
        if not self.has_input:
            sys.exit()
        super().on_disconnect()
        while self._withdrawals:
            _, withdrawal = self._withdrawals.popitem()
            self.reply(_encoded(withdrawal))
        self._reconnect()

    def _reconnect(self) -> None:
        is_failing = time.monotonic() - self._connected < 10
        self._pause = min(5.0, self._pause * 2 + 0.05) if is_failing else 0.05
        time.sleep(self._pause)
        self.connection = wire.open_door(self.door)
        self._connected = time.monotonic()
        for message in self._handshake:
            self.send(_encoded(message))


def _encoded(message: Message) -> bytes:
    return json.dumps(message).encode()
