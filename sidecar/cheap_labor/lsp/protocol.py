"""Mends where pygls departs from the specification, or takes itself for the only server in its process.

Only this module uses private parts of pygls, which is why pyproject.toml pins it. It has no public way to
refuse a message before dispatch, to cancel what is in flight, or to forget what has finished.
"""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidRequest
from pygls.protocol import LanguageServerProtocol, lsp_method

_RawMessage = dict[str, Any]


class EditorProtocol(LanguageServerProtocol):
    # The editor's capabilities, as it sent them.
    offered: object = None

    def structure_message(self, data: _RawMessage) -> _RawMessage:
        """Leaves the message as it is. `handle_message` structures it, and can answer a fault."""
        return data

    def handle_message(self, message: Any) -> None:
        """Answers every request. pygls says nothing to one that is malformed or out of turn."""
        self._forget_finished()
        try:
            self._check_turn(message.get("method"))
            super().handle_message(self._structured(message))
        except JsonRpcException as error:
            if "id" in message and "method" in message:
                self._send_response(message["id"], error=error.to_response_error())
            elif "id" in message:
                self._handle_response(message["id"], error=error.to_response_error())

    def drop_requests(self) -> None:
        """Releases whatever still waits for an editor that has gone."""
        for future in list(self._request_futures.values()):
            future.cancel()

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
        """There is no text to update."""

    def _check_turn(self, method: str | None) -> None:
        has_begun = self._workspace is not None
        if method in (None, types.EXIT):
            return
        if not has_begun and method != types.INITIALIZE:
            raise JsonRpcException("Send `initialize` first.", types.ErrorCodes.ServerNotInitialized)
        if has_begun and method == types.INITIALIZE:
            raise JsonRpcInvalidRequest("Send `initialize` only once.")
        if self._shutdown:
            raise JsonRpcInvalidRequest("Send only `exit` after `shutdown`.")

    def _structured(self, message: _RawMessage) -> Any:
        if message.get("jsonrpc") != self.VERSION:
            raise JsonRpcInvalidRequest(f"Send JSON-RPC {self.VERSION}.")
        params = message.get("params")
        if message.get("method") == types.INITIALIZE and isinstance(params, dict):
            # pygls would fail on a value from a newer protocol, and agree to columns other than our UTF-16.
            self.offered = params.get("capabilities")
            params = params | {"capabilities": {}, "trace": None}
        if "method" in message:
            message = message | {"params": params}
        return super().structure_message(message)

    def _forget_finished(self) -> None:
        """pygls keeps the future of every notification and command that it has handled."""
        self._request_futures = {key: each for key, each in self._request_futures.items() if not each.done()}
