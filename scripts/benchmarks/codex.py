"""What the real Codex costs us: bytes before the task starts, and time to start a sandboxed command."""

import itertools
import subprocess

import pytest

from scripts.benchmarks.lab import PYTHON, Lab
from tests.support.codex import DONE, implement, real_codex
from tests.support.doors import Bridge

TASK = "Do the task."


def run(lab: Lab) -> None:
    with pytest.MonkeyPatch.context() as patches, real_codex(lab.home, patches) as codex:
        chat = Bridge.armed(lab.small.root)
        codex.model.script(DONE, DONE)
        stock_command = ["codex", "exec", "--sandbox", "workspace-write", TASK]
        subprocess.run(stock_command, cwd=lab.small.root, input=b"", capture_output=True, check=True)
        assert implement(chat, TASK).line("state") == "done"
        stock, ours = (len(request.raw) for request in codex.model.requests)
        target = "0.6" + " missed" * (ours / stock > 0.6)
        floor = f"stock Codex on {codex.model.requests[0].body['model']}"
        print(f"| first model request | {ours:,} B | {floor} | {stock:,} B | {ours / stock:.2f} | {target} |")

        _time_true(lab, "sandboxed `true`", chat, 5)
        _time_true(lab, "sandboxed `true`, large repository", Bridge.armed(lab.large.root), None)


def _time_true(lab: Lab, name: str, chat: Bridge, target: float | None) -> None:
    # The argument differs each time, or the call would be dropped as a duplicate.
    numbers = itertools.count()

    def call() -> None:
        assert chat.run_command(command="true", args=[str(next(numbers))]).text.startswith("exit code: 0")

    lab.row(name, call, PYTHON, target)
