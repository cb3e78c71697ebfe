"""pygls on one socket, among many in the same process."""

import asyncio
import functools
import threading
from contextlib import suppress
from typing import Any

from lsprotocol import types
from pygls.io_ import run_async
from pygls.lsp.server import LanguageServer
from pygls.protocol import default_converter

from cheap_labor import __version__
from cheap_labor.base.errors import log
from cheap_labor.lsp.protocol import Protocol

# Building a converter takes longer than the rest of a connection, and it holds no state.
converter = functools.cache(default_converter)


class Connection(LanguageServer):
    protocol: Protocol

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        super().__init__(
            "cheap-labor",
            __version__,
            types.TextDocumentSyncKind.None_,
            protocol_cls=Protocol,
            converter_factory=converter,
        )
        self.protocol.set_writer(writer)
        self.writer = writer
        self.loop = asyncio.get_running_loop()
        # Our VS Code extension draws views, and asks questions that LSP has no request for.
        self.has_extension = False

    def supports(self, capability: str) -> bool:
        """`capability` is a dotted path, spelled as in the specification."""
        found = self.protocol.offered
        for name in capability.split("."):
            found = found.get(name) if isinstance(found, dict) else None
        return bool(found)

    async def listen(self, reader: asyncio.StreamReader) -> None:
        """Returns when the editor hangs up."""
        try:
            with suppress(ConnectionError, asyncio.IncompleteReadError):
                await run_async(threading.Event(), reader, self.protocol)
        finally:
            self.writer.close()
            self.protocol.drop_requests()

    def tell(self, method: str, params: object = None) -> None:
        if not self.writer.is_closing():
            self.protocol.notify(method, params)

    def tell_extension(self, method: str, params: object = None) -> None:
        if self.has_extension:
            self.tell(method, params or {})

    async def ask(self, method: str, params: object = None) -> Any:
        if self.writer.is_closing():
            raise asyncio.CancelledError
        return await self.protocol.send_request_async(method, params)

    def report_server_error(self, error: Exception, source: object) -> None:
        log().warning("editor connection: %s", error)
