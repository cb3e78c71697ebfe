"""A scripted stand-in for the model, on loopback, so that the real Codex runs with no account.

`demo` and the tests use it. Each of Codex's requests is answered with the next step of the script.
"""

import itertools
import json
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self

_CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false
chatgpt_base_url = "{url}/backend-api/"
cli_auth_credentials_store = "file"
web_search = "disabled"

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false
apps = false
remote_plugin = false
daemon_auto_start = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
_numbers = itertools.count(1)


@dataclass
class ModelReply:
    """One answer of the model: an output item, or else an HTTP error with `error` as its body."""

    item: dict[str, Any] | None = None
    status: int = 200
    error: dict[str, Any] | None = None
    headers: dict[str, str] = field(default_factory=dict)
    input_tokens: int = 100
    cached_tokens: int = 40
    output_tokens: int = 20
    ends_turn: bool | None = None


@dataclass(frozen=True)
class ModelRequest:
    """What Codex sent to the model."""

    raw: bytes
    headers: dict[str, str] = field(default_factory=dict)

    @property
    def body(self) -> Any:
        return json.loads(self.raw)

    @property
    def text(self) -> str:
        """Every string in the conversation so far."""
        return "\n".join(_strings(self.body["input"]))

    @property
    def latest(self) -> str:
        """The newest item: a prompt, or the result of the previous step."""
        return "\n".join(_strings(self.body["input"][-1]))


# A callable step sees the request, and may wait before it answers.
ScriptStep = ModelReply | Callable[[ModelRequest], ModelReply]


def say(text: str) -> ModelReply:
    """Ends the turn."""
    content = [{"type": "output_text", "text": text}]
    return ModelReply(
        {"type": "message", "role": "assistant", "id": f"m{next(_numbers)}", "content": content}
    )


def patch(text: str) -> ModelReply:
    return _code(f"text(await tools.apply_patch({json.dumps(text)}))")


def shell(command: str, **options: object) -> ModelReply:
    return _code(f"text(await tools.exec_command({json.dumps({'cmd': command, **options})}))")


def _code(source: str) -> ModelReply:
    """A tool call as current models make it: JavaScript for Codex's `exec` tool."""
    return ModelReply(
        {"type": "custom_tool_call", "call_id": f"c{next(_numbers)}", "name": "exec", "input": source}
    )


class FakeModel:
    def __init__(self, *steps: ScriptStep) -> None:
        self.requests: list[ModelRequest] = []
        self.steps = deque(steps)
        self.quota_page: dict[str, Any] | None = None
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def script(self, *steps: ScriptStep) -> None:
        self.steps.extend(steps)

    def configure(self, codex_home: Path) -> None:
        """Makes `codex_home` a scratch CODEX_HOME from which Codex reaches this model and nothing else."""
        codex_home.mkdir(parents=True, exist_ok=True)
        with open(codex_home / "config.toml", "x") as config:
            config.write(_CONFIG.format(url=f"http://127.0.0.1:{self._server.server_port}"))

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request: ModelRequest) -> ModelReply:
        self.requests.append(request)
        if not self.steps:
            return ModelReply(status=400, error={"message": "The model's script has no more steps."})
        step = self.steps.popleft()
        return step(request) if callable(step) else step


class _Server(ThreadingHTTPServer):
    model: FakeModel


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        page = self.server.model.quota_page if self.path.endswith("/wham/usage") else None
        self._send(ModelReply(status=200 if page else 404), json.dumps(page).encode())

    def do_POST(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = ModelRequest(self.rfile.read(int(headers.get("content-length", 0))), headers)
        reply = self.server.model.answer(request) if self.path == "/v1/responses" else ModelReply(status=404)
        body = _events(reply) if reply.item else json.dumps({"error": reply.error})
        self._send(reply, body.encode())

    def _send(self, reply: ModelReply, body: bytes) -> None:
        kind = "text/event-stream" if reply.item else "application/json"
        with suppress(ConnectionError):  # Codex hangs up when a turn is interrupted
            self.send_response(reply.status)
            for name, value in {"Content-Type": kind, "Content-Length": len(body), **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        return None


def _events(reply: ModelReply) -> str:
    name = f"r{next(_numbers)}"
    usage = {
        "input_tokens": reply.input_tokens,
        "input_tokens_details": {"cached_tokens": reply.cached_tokens},
        "output_tokens": reply.output_tokens,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": reply.input_tokens + reply.output_tokens,
    }
    events: list[dict[str, Any]] = [
        {"type": "response.created", "response": {"id": name}},
        {"type": "response.output_item.done", "item": reply.item},
        {"type": "response.completed", "response": {"id": name, "usage": usage, "end_turn": reply.ends_turn}},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _strings(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for each in value for text in _strings(each)]
    return [value] if isinstance(value, str) else []
