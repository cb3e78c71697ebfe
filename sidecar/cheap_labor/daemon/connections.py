"""Greets each connection to the sidecar's socket, and hands it to its door."""

import asyncio
import importlib
import json
import os
from contextlib import suppress
from pathlib import Path

import anyio
from anyio.to_thread import run_sync

from cheap_labor.base import environment
from cheap_labor.base.errors import UserError, explain, log
from cheap_labor.daemon import control
from cheap_labor.daemon.lifetime import Lifetime
from cheap_labor.hooks import codex
from cheap_labor.launch import wire
from cheap_labor.state import Client, SidecarState

LONGEST_MESSAGE = 64 << 20

Reader = asyncio.StreamReader
Writer = asyncio.StreamWriter


class Doors:
    def __init__(self, sidecar: SidecarState, lifetime: Lifetime) -> None:
        self.protocol_wanted = anyio.Event()
        self.mcp_loaded = anyio.Event()
        self._sidecar = sidecar
        self._lifetime = lifetime

    async def admit(self, reader: Reader, writer: Writer) -> None:
        try:
            door, version, folder, *variables = os.fsdecode(await _read_sized(reader)).split("\0")
            if self._lifetime.admits(version):
                writer.write(wire.ACCEPTED)
                client = Client(Path(folder), dict(each.partition("=")[::2] for each in variables))
                with self._lifetime.connected(door):
                    await self._serve(door, client, reader, writer)
                    await writer.drain()
        except (EOFError, ConnectionError):
            pass
        except Exception:
            log().exception("a connection failed")
        finally:
            writer.close()

    async def _serve(self, door: str, client: Client, reader: Reader, writer: Writer) -> None:
        if door == "hook":
            await self._serve_hook(client, reader, writer)
        elif door == "control":
            await self._serve_control(client, reader, writer)
        elif door == "attend":
            # The approval queue in a terminal.
            with self._sidecar.gate.attended():
                await reader.read()
        elif door == "hold":
            # The tunnel's supervisor, which keeps the sidecar from going idle.
            await reader.read()
        elif door == "lsp":
            await _fill_environment(client)
            session = await run_sync(importlib.import_module, "cheap_labor.lsp.session")
            await session.serve_editor(self._sidecar, client, reader, writer)
        elif door in ("mcp", "bridge"):
            self.protocol_wanted.set()
            await self.mcp_loaded.wait()
            from cheap_labor.mcp.transports import serve_stream

            if door == "bridge":
                await _fill_environment(client)
            await serve_stream(self._sidecar, client, reader, writer, is_bridge=door == "bridge")

    async def _serve_hook(self, client: Client, reader: Reader, writer: Writer) -> None:
        try:
            event = await _read_sized(reader)
        except UserError as error:
            output = codex.unavailable("PreToolUse", str(error))
        else:
            output = await run_sync(codex.answer, self._sidecar, client, event)
        writer.write(json.dumps(output).encode() if output else b" ")

    async def _serve_control(self, client: Client, reader: Reader, writer: Writer) -> None:
        name, arguments = json.loads(await _read_sized(reader))
        calls = control.Control(self._sidecar, self._lifetime, client)
        try:
            reply = {"result": await run_sync(lambda: getattr(calls, name)(**arguments))}
        except Exception as error:
            reply = {"error": explain(error)}
        writer.write(json.dumps(reply).encode())
        if name == "stop":
            self._lifetime.end("asked to")
            await anyio.sleep_forever()  # the connection closes as the process ends, which the caller awaits


async def _fill_environment(client: Client) -> None:
    with suppress(OSError, UserError):
        await run_sync(lambda: environment.remember(client.env, replace=False))


async def _read_sized(reader: Reader) -> bytes:
    size = int(await reader.readexactly(wire.LENGTH_DIGITS))
    if size <= LONGEST_MESSAGE:
        return await reader.readexactly(size)
    while size and (skipped := await reader.read(min(size, 1 << 20))):
        size -= len(skipped)
    raise UserError(f"the message is over the limit of {LONGEST_MESSAGE >> 20} MB.")
