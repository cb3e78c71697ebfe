"""Where the demo plays: a scratch project, a sidecar of its own, and a client for each door."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cheap_labor.base import settings, socket_http, state_dirs
from cheap_labor.base.errors import UserError
from cheap_labor.demo import fixture
from cheap_labor.demo.delivery import DemoEdit
from cheap_labor.launch import control
from cheap_labor.launch.control_calls import Calls

COMMAND = (sys.executable, "-P", "-m", "cheap_labor")

_SECONDS = 120
# Those that would point the demo at the user's own things, or raise a desktop notification.
_DROPPED = ("WORKSPACE_JSON_", "GIT_", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_")


def expect(holds: object, outcome: str, seen: object) -> None:
    """Stops the demo unless a step went as it is about to be narrated."""
    if not holds:
        raise UserError(f"The demo expected {outcome}, so this is a fault to report. It got:\n{seen}")


def field(reply: str, name: str) -> str | None:
    """The value in a reply's `name: value` line."""
    found = re.search(rf"^{name}: (\S+)", reply, re.MULTILINE)
    return found[1] if found else None


class Stage:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.root = scratch / "tea-shop"
        self.codex_home = scratch / "codex"
        self.token: str | None = None

    def cli(self, *words: str, stdin: str = "", code: int = 0) -> str:
        done = subprocess.run(
            [*COMMAND, *words],
            cwd=self.root,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=_SECONDS,
        )
        expect(
            done.returncode == code,
            f"`cheap-labor {words[0]}` to exit with {code}",
            done.stdout + done.stderr,
        )
        return done.stdout

    def hook(self, patch: str) -> dict[str, str]:
        """The hook's answer to the event that Codex sends before a patch."""
        event = {"hook_event_name": "PreToolUse", "session_id": "demo", "turn_id": "1", "cwd": str(self.root)}
        tool = {"tool_name": "apply_patch", "tool_input": {"command": patch}}
        answer = json.loads(self.cli("hook", stdin=json.dumps(event | tool)) or "{}")
        return dict(answer.get("hookSpecificOutput", {}))

    def call(self, tool: str, *, refused: bool = False, **arguments: Any) -> str:
        """One tool call on the bridge's HTTP socket, where the tunnel delivers ChatGPT's."""
        if self.token:
            arguments["session_token"] = self.token
        request = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": tool, "arguments": arguments},
        }
        answer = socket_http.fetch(state_dirs.bridge_socket(), "/mcp", request, _SECONDS)
        result = json.loads(answer)["result"]
        text: str = result["content"][0]["text"]
        expect(
            result.get("isError", False) == refused, f"{tool} to {'be refused' if refused else 'work'}", text
        )
        return text

    def finished(self, reply: str) -> str:
        """Follows the job of `reply` to its end."""
        while field(reply, "state") == "running":
            reply = self.call("job_wait", job=field(reply, "job"))
        expect(field(reply, "state") == "done", "the job to be done", reply)
        return reply

    def approve(self, waiting: str) -> str:
        """Answers as the human would, and returns how the job ended."""
        asked = re.findall(r"cheap-labor approve (\w+)", waiting)
        expect(asked and field(waiting, "state") == "waiting", "a question for the human", waiting)
        self.cli("approve", asked[0])
        return self.finished(self.call("job_wait", job=field(waiting, "job")))

    def read(self, path: str) -> str:
        return (self.root / path).read_text("utf-8")

    def save(self, edit: DemoEdit) -> None:
        (self.root / edit.path).write_text(self.read(edit.path).replace(edit.search, edit.replace), "utf-8")

    def has(self, edit: DemoEdit) -> bool:
        return edit.replace in self.read(edit.path)

    def sidecar_pid(self) -> int | None:
        status = control.call_if_running(Calls.status)
        return status["pid"] if status else None


@contextmanager
def staged(scratch: Path) -> Iterator[Stage]:
    """Points this process and its children at `scratch`, and stops the sidecar that they start."""
    stage, before = Stage(scratch), dict(os.environ)
    for name in [name for name in before if name.startswith(_DROPPED)]:
        del os.environ[name]
    os.environ.update(
        CHEAP_LABOR_HOME=str(scratch / "state"),
        CODEX_HOME=str(stage.codex_home),
        GIT_CONFIG_GLOBAL=os.devnull,
        PATH=os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]),
        PYTHONUTF8="1",
    )
    try:
        # So that the sidecar soon leaves by itself if the demo is killed, or its editor is closed.
        settings.change("idle_minutes", "2")
        fixture.build(stage.root)
        yield stage
    finally:
        control.call_if_running(Calls.stop)
        # It is outside `scratch` where that path is too long for a socket, as on macOS.
        shutil.rmtree(state_dirs.socket_folder(), ignore_errors=True)
        os.environ.clear()
        os.environ.update(before)
