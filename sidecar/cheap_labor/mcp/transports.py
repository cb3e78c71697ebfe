"""MCP over the bridge's HTTP socket and over a relay's stream. Neither keeps a session."""

import base64
import functools
import json
import socket
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import anyio
import mcp_types as types
import uvicorn
from anyio.streams.buffered import BufferedByteStream
from mcp.server.connection import Connection
from mcp.server.lowlevel import Server
from mcp.server.runner import serve_one
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings
from mcp.shared.exceptions import MCPError
from mcp.shared.inbound import InboundLadderRejection, classify_inbound_request
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp_types.version import LATEST_HANDSHAKE_VERSION

from cheap_labor import __version__
from cheap_labor.launch.wire import LONGEST_MESSAGE
from cheap_labor.mcp import catalog
from cheap_labor.mcp.dispatch import Dispatcher
from cheap_labor.mcp.replies import Reply
from cheap_labor.redaction.mask import Masked, redact_values
from cheap_labor.state import Client, SidecarState

_LARGEST_REQUEST = 16 << 20
_HOSTS = ["localhost", "localhost:*", "127.0.0.1", "127.0.0.1:*"]
# tunnel-client adds no Origin, and passes on its caller's. A request without one is accepted.
_ORIGINS = [
    *(f"http://{host}" for host in _HOSTS),
    *(
        f"https://{host}"
        for host in ("chatgpt.com", "chat.openai.com", "platform.openai.com", "api.openai.com")
    ),
]


async def serve_http(sidecar: SidecarState, listener: socket.socket) -> None:
    security = TransportSecuritySettings(allowed_hosts=_HOSTS, allowed_origins=_ORIGINS)
    app = _server(sidecar, "http").streamable_http_app(
        stateless_http=True,
        json_response=True,
        transport_security=security,
        max_request_body_size=_LARGEST_REQUEST,
    )
    config = uvicorn.Config(app, log_config=None, access_log=False, ws="none", timeout_keep_alive=3600)
    await _EmbeddedServer(config).serve([listener])


async def serve_stream(
    sidecar: SidecarState,
    client: Client,
    stream: BufferedByteStream,
    *,
    is_bridge: bool,
) -> None:
    """Each request stands alone, so protocol generations can mix and a reconnection needs no handshake."""
    server = _server(sidecar, "bridge") if is_bridge else _server(sidecar, "mcp", client)

    async def on_request(context: Any, method: str, params: Mapping[str, Any] | None) -> dict[str, Any]:
        connection = Connection.from_envelope(_protocol_version(method, params), None, None)
        return await serve_one(server, context, method, params, connection=connection, lifespan_state={})

    async def on_notify(*_: object) -> None:
        """The dispatcher itself acts on the only one that matters, a cancellation."""

    lines: Any = _Lines(stream)
    async with stdio_server(lines, lines) as (incoming, outgoing), outgoing:
        dispatcher: JSONRPCDispatcher[Any] = JSONRPCDispatcher(incoming, outgoing)
        await dispatcher.run(on_request, on_notify)


def _protocol_version(method: str, params: Mapping[str, Any] | None) -> str:
    """The version that a stateless request names. Any other request gets the latest with a handshake."""
    meta = (params or {}).get("_meta")
    if method == "initialize" or not isinstance(meta, dict) or types.PROTOCOL_VERSION_META_KEY not in meta:
        return LATEST_HANDSHAKE_VERSION
    route = classify_inbound_request({"method": method, "params": params})
    if isinstance(route, InboundLadderRejection):
        raise MCPError(code=route.code, message=route.message, data=route.data)
    return route.protocol_version


def _server(sidecar: SidecarState, door: str, client: Client | None = None) -> Server[Any]:
    is_bridge = client is None
    tools = catalog.BRIDGE_TOOLS if is_bridge else catalog.GUARD_TOOLS
    dispatcher = Dispatcher(sidecar, door, tools, client)

    async def list_tools(*_: object) -> types.ListToolsResult:
        return _tool_list(is_bridge)

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        reply = await dispatcher.call(params.name, params.arguments or {})
        if all(tool.name != params.name for tool in tools):
            raise MCPError(code=types.INVALID_PARAMS, message=reply.render())
        return _result(reply, is_bridge)

    server: Server[Any] = Server(
        "cheap-labor",
        version=__version__,
        instructions=catalog.BRIDGE_INSTRUCTIONS if is_bridge else catalog.GUARD_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    server.middleware.clear()  # the only default is tracing, which we never export
    return server


@functools.cache
def _tool_list(is_bridge: bool) -> types.ListToolsResult:
    tools = catalog.BRIDGE_TOOLS if is_bridge else catalog.GUARD_TOOLS
    return types.ListToolsResult(
        tools=[types.Tool.model_validate(each.definition(with_token=is_bridge)) for each in tools]
    )


def _result(reply: Reply, is_bridge: bool) -> types.CallToolResult:
    """ChatGPT's model reads both text and structure, so the bridge sends a result once, as text."""
    if reply.data is not None and is_bridge:
        reply = Reply(Masked(json.dumps(redact_values(reply.brief_data or reply.data), ensure_ascii=False)))
    data = redact_values(reply.data)
    content: list[types.ContentBlock] = [types.TextContent(type="text", text=reply.render())]
    for picture in reply.pictures:
        encoded = base64.b64encode(picture.content).decode()
        content.append(types.ImageContent(type="image", data=encoded, mime_type=picture.media_type))
    return types.CallToolResult(content=content, structured_content=data, is_error=reply.is_error)


class _Lines:
    """A connection in the shape of the text files that the SDK's stdio transport takes."""

    def __init__(self, stream: BufferedByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[str]:
        try:
            while True:
                line = await self._stream.receive_until(b"\n", LONGEST_MESSAGE)
                yield line.decode(errors="replace")
        except anyio.IncompleteRead:
            if unfinished := self._stream.buffer:
                yield unfinished.decode(errors="replace")

    async def write(self, text: str) -> None:
        await self._stream.send(text.encode())

    async def flush(self) -> None:
        """`write` has sent it all."""


class _EmbeddedServer(uvicorn.Server):
    """Leaves signals and the moment of exit to the sidecar, and so needs no ticking main loop."""

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def main_loop(self) -> None:
        await anyio.sleep_forever()
