"""Greets each connection to the sidecar's socket, and hands it to its door."""

import importlib
import json
import os
import socket
from contextlib import suppress
from pathlib import Path

import anyio
from anyio.abc import SocketListener, SocketStream
from anyio.streams.buffered import BufferedByteStream
from anyio.to_thread import run_sync

from cheap_labor.base import environment
from cheap_labor.base.errors import UserError, explain, log
from cheap_labor.daemon import control
from cheap_labor.daemon.lifetime import Lifetime
from cheap_labor.hooks import codex
from cheap_labor.launch import wire
from cheap_labor.state import Client, SidecarState

_HUNG_UP = (anyio.EndOfStream, anyio.IncompleteRead, anyio.BrokenResourceError)


class Doors:
    def __init__(self, sidecar: SidecarState, lifetime: Lifetime) -> None:
        self.protocol_wanted = anyio.Event()
        self.mcp_loaded = anyio.Event()
        self._sidecar = sidecar
        self._lifetime = lifetime

    async def listen(self, bound: socket.socket) -> None:
        listener = await SocketListener.from_socket(bound)
        async with anyio.create_task_group() as connections:
            while True:
                try:
                    connections.start_soon(self._admit, await listener.accept())
                except anyio.BrokenResourceError as error:
                    # Most likely no descriptor is free, and one will be.
                    log().warning("a connection couldn't be accepted: %s", error.__cause__)
                    await anyio.sleep(1)

    async def _admit(self, connection: SocketStream) -> None:
        async with BufferedByteStream(connection) as stream:
            try:
                # One read usually brings the greeting and the request. Each further read waits for a turn.
                stream.feed_data(await connection.receive())
                door, version, folder, *variables = os.fsdecode(await _read_sized(stream)).split("\0")
                if self._lifetime.admits(version):
                    with self._lifetime.connected(door):
                        await stream.send(wire.ACCEPTED)
                        await self._serve(door, Client(Path(folder), _parse_variables(variables)), stream)
            except _HUNG_UP:
                pass
            except Exception:
                log().exception("a connection failed")

    async def _serve(self, door: str, client: Client, stream: BufferedByteStream) -> None:
        if door == "hook":
            await self._serve_hook(client, stream)
        elif door == "check":
            await self._serve_check(client, stream)
        elif door == "control":
            await self._serve_control(client, stream)
        elif door == "attend":
            # The approval queue in a terminal.
            with self._sidecar.gate.attended():
                await _wait_for_hangup(stream)
        elif door == "hold":
            # The tunnel's supervisor, which keeps the sidecar from going idle.
            await _wait_for_hangup(stream)
        elif door == "lsp":
            await _fill_environment(client)
            session = await run_sync(importlib.import_module, "cheap_labor.lsp.session")
            await session.serve_editor(self._sidecar, client, stream)
        elif door in ("mcp", "bridge"):
            self.protocol_wanted.set()
            await self.mcp_loaded.wait()
            from cheap_labor.mcp.transports import serve_stream

            if door == "bridge":
                await _fill_environment(client)
            await serve_stream(self._sidecar, client, stream, is_bridge=door == "bridge")

    async def _serve_hook(self, client: Client, stream: BufferedByteStream) -> None:
        try:
            event = await _read_sized(stream)
        except UserError as error:
            output = codex.unavailable("PreToolUse", str(error))
        else:
            output = await run_sync(codex.answer, self._sidecar, client, event)
        await stream.send(json.dumps(output).encode() if output else b" ")

    async def _serve_check(self, client: Client, stream: BufferedByteStream) -> None:
        from cheap_labor.daemon import check  # the hook that starts a sidecar shouldn't wait for click

        fields = os.fsdecode(await _read_sized(stream)).split("\0")
        answer = await run_sync(check.answer, self._sidecar, client, fields, await _read_sized(stream))
        if answer and not self._lifetime.reason:  # stopping cuts the reading of history short
            await stream.send(answer)

    async def _serve_control(self, client: Client, stream: BufferedByteStream) -> None:
        name, arguments = json.loads(await _read_sized(stream))
        calls = control.Control(self._sidecar, self._lifetime, client)
        try:
            reply = {"result": await run_sync(calls.run, name, arguments)}
        except Exception as error:
            reply = {"error": explain(error)}
        try:
            await stream.send(json.dumps(reply).encode())
        finally:
            if name == "stop":
                self._lifetime.end("asked to")
        if name == "stop":
            await anyio.sleep_forever()  # the connection closes as the process ends, which the caller awaits


async def _fill_environment(client: Client) -> None:
    with suppress(OSError, UserError):
        await run_sync(lambda: environment.remember(client.env, replace=False))


def _parse_variables(assignments: list[str]) -> dict[str, str]:
    variables = {}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        variables[name] = value
    return variables


async def _wait_for_hangup(stream: BufferedByteStream) -> None:
    async for _ in stream:
        pass


async def _read_sized(stream: BufferedByteStream) -> bytes:
    size = int(await stream.receive_exactly(wire.LENGTH_DIGITS))
    if size <= wire.LONGEST_MESSAGE:
        return await stream.receive_exactly(size)
    # The client reads no answer until it has sent everything.
    while size:
        size -= len(await stream.receive(min(size, 1 << 20)))
    raise UserError(f"the message is over the limit of {wire.LONGEST_MESSAGE >> 20} MB.")
