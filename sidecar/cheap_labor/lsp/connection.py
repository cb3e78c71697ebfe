"""pygls on one socket, among many in the same process."""

import asyncio
import functools
import logging
import threading
from collections.abc import Generator
from contextlib import suppress
from typing import Any

from lsprotocol import types
from pygls.capabilities import get_capability  # type: ignore[attr-defined]
from pygls.io_ import run_async
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, default_converter, lsp_method

from cheap_labor import __version__

# Building a converter takes longer than the rest of a connection, and it holds no state.
converter = functools.cache(default_converter)


class _Protocol(LanguageServerProtocol):
    def handle_message(self, message: Any) -> None:
        """Refuses a request that comes out of turn, which pygls would leave unanswered."""
        method = getattr(message, "method", None)
        is_early = self._workspace is None and method != types.INITIALIZE
        if method in (None, types.EXIT) or not (is_early or self._shutdown):
            super().handle_message(message)
        elif hasattr(message, "id"):
            code = types.ErrorCodes.ServerNotInitialized if is_early else types.ErrorCodes.InvalidRequest
            error = types.ResponseError(code, "Send requests between `initialize` and `shutdown`.")
            self._send_response(message.id, error=error)

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        """Our columns are in UTF-16, which every editor takes. pygls would agree to any other."""
        if params.capabilities.general:
            params.capabilities.general.position_encodings = None
        return (yield from super().lsp_initialize(params))

    @lsp_method(types.EXIT)
    def lsp_exit(self, *_: Any) -> None:  # type: ignore[override]
        """Ends this connection, where pygls would end the process."""
        if self.writer:
            self.writer.close()

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, *_: Any) -> None:
        """Only saved files are judged, so no text is kept."""

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, *_: Any) -> None:
        pass

    def drop_requests(self) -> None:
        """Releases whatever still waits for an editor that has gone."""
        for future in list(self._request_futures.values()):
            future.cancel()


class Connection(LanguageServer):
    protocol: _Protocol

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        super().__init__(
            "cheap-labor",
            __version__,
            types.TextDocumentSyncKind.None_,
            protocol_cls=_Protocol,
            converter_factory=converter,
        )
        self.protocol.set_writer(writer)
        self.writer = writer
        self.loop = asyncio.get_running_loop()
        # Our VS Code extension draws views, and asks questions that LSP has no request for.
        self.has_extension = False

    def supports(self, capability: str) -> bool:
        return bool(get_capability(self.client_capabilities, capability))

    def folder_uris(self) -> list[str]:
        """Some editors name only a root."""
        uris = [folder.uri for folder in self.workspace.folders.values()]
        return uris or (
            [] if self.has_extension or not self.workspace.root_uri else [self.workspace.root_uri]
        )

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
        logging.getLogger("cheap_labor").warning("editor connection: %s", error)
