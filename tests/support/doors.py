"""The product as its users reach it: the command, the hook, and MCP over either transport."""

import http.client
import itertools
import json
import re
import socket
import subprocess
import time
from dataclasses import dataclass

from cheap_labor.base import state_dirs


def cli(*args, cwd=None, stdin=None, code=0, env=None):
    """Runs `cheap-labor`, and checks its exit code unless `code` is None."""
    feed = {"stdin": subprocess.DEVNULL} if stdin is None else {"input": stdin}
    text = {"encoding": "utf-8", "errors": "surrogateescape"}
    done = subprocess.run(
        ["cheap-labor", *map(str, args)], cwd=cwd, env=env, capture_output=True, **feed, **text
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert code is None or done.returncode == code, done.stdout + done.stderr
    return done


def sidecar_pid():
    return json.loads(cli("status", "--json").stdout)["pid"]


def eventually(condition, seconds=30):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def hook(cwd, name="PreToolUse", **fields):
    event = {"session_id": "s", "turn_id": "t", "cwd": str(cwd), "hook_event_name": name, **fields}
    output = cli("hook", stdin=json.dumps(event)).stdout
    return json.loads(output) if output else {}


def patch_of(*sections):
    return "\n".join(["*** Begin Patch", *sections, "*** End Patch"]) + "\n"


def appending(path, line="# more"):
    return f"*** Update File: {path}\n@@\n+{line}"


@dataclass
class Answer:
    text: str
    is_error: bool
    data: dict | None = None

    @classmethod
    def of(cls, message):
        result = message["result"]
        return cls(
            result["content"][0]["text"], result.get("isError", False), result.get("structuredContent")
        )

    def line(self, name):
        """The value of a `name: value` line."""
        found = re.search(rf"\b{name}: (\S+)", self.text)
        assert found, self.text
        return found[1]

    @property
    def approval(self):
        found = re.search(r"cheap-labor approve (\w+)", self.text)
        assert found, self.text
        return found[1]


class _UnixConnection(http.client.HTTPConnection):
    def connect(self):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.connect(state_dirs.bridge_socket())


def post(message, headers=None, method="POST", path="/mcp"):
    """One HTTP exchange on the bridge's socket: the status and the body."""
    connection = _UnixConnection("localhost")
    accept = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    try:
        connection.request(method, path, json.dumps(message), accept | (headers or {}))
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


class Bridge:
    """A chat on the HTTP socket. `bridge.grep(...)` must succeed; `bridge.refused("grep", ...)` must not."""

    def __init__(self, token=None):
        self.token = token

    @classmethod
    def armed(cls, folder, mode=None):
        cli("allow", folder)
        if mode:
            cli("mode", mode)
        return cls(cls().call("init", project=str(folder)).line("session_token"))

    def call(self, tool, /, **arguments):
        arguments |= {"session_token": self.token} if self.token else {}
        params = {"name": tool, "arguments": arguments}
        status, body = post({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        assert status == 200, body
        answer = Answer.of(json.loads(body))
        assert "Internal error" not in answer.text, cli("logs").stdout
        return answer

    def refused(self, tool, /, **arguments):
        answer = self.call(tool, **arguments)
        assert answer.is_error, answer.text
        return answer.text

    def approved(self, waiting):
        """Approves a waiting call as the human would, and returns how it ended."""
        assert waiting.line("state") == "waiting"
        cli("approve", waiting.approval)
        return self.call("job_wait", job=waiting.line("job"))

    def lapsed(self, waiting):
        """Approves a waiting call too late. Both the human and the model must be told."""
        assert "lapsed" in cli("approve", waiting.approval, code=1).stderr
        assert "lapsed" in self.call("job_wait", job=waiting.line("job")).text

    def __getattr__(self, tool):
        def succeed(**arguments):
            answer = self.call(tool, **arguments)
            assert not answer.is_error, answer.text
            return answer

        return succeed


class StdioServer:
    """`cheap-labor mcp` as a child process."""

    def __init__(self, cwd, *flags, env=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(["cheap-labor", "mcp", *flags], cwd=cwd, env=env, **pipes)
        self._ids = itertools.count(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate(timeout=30)

    def send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method, params=None):
        self.send({"id": next(self._ids), "method": method, "params": params or {}})
        return json.loads(self.process.stdout.readline())

    def call(self, tool, /, **arguments):
        return Answer.of(self.request("tools/call", {"name": tool, "arguments": arguments}))
