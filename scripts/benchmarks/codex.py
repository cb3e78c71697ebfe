"""What the real Codex costs us: bytes before the task starts, and time to start a sandboxed command."""

import itertools
import subprocess
from functools import partial

import pytest

from scripts.benchmarks.lab import PYTHON, Action, Floor, Lab, process
from tests.support.codex import DONE, implement, real_codex
from tests.support.doors import Bridge
from tests.support.repos import guarded_repo

TASK = "Do the task."


def run(lab: Lab) -> None:
    with pytest.MonkeyPatch.context() as patches, real_codex(lab.home, patches) as codex:
        chat = Bridge.armed(lab.small.root)
        codex.model.script(DONE, DONE)
        stock_command = ["codex", "exec", "--sandbox", "workspace-write", TASK]
        subprocess.run(stock_command, cwd=lab.small.root, input=b"", capture_output=True, check=True)
        assert implement(chat, TASK).line("state") == "done"
        stock, ours = (len(request.raw) for request in codex.model.requests)
        target = "0.6 missed" if ours / stock > 0.6 else "0.6"
        floor = f"stock Codex on {codex.model.requests[0].body['model']}"
        print(f"| first model request | {ours:,} B | {floor} | {stock:,} B | {ours / stock:.2f} | {target} |")

        _time_true(lab, "sandboxed `true`, `access=read`", chat, 5)
        _time_true(
            lab, "sandboxed `true`, `access=read`, large repository", Bridge.armed(lab.large.root), None
        )
        _time_writing(lab)
        _time_jobs(lab, chat, lambda: codex.model.script(DONE))


def _time_jobs(lab: Lab, chat: Bridge, script: Action) -> None:
    """The scripted model answers at once, so this is all Codex's start-up and ours."""
    stock = Floor("codex exec", process("codex", "exec", TASK, cwd=lab.small.root))
    script()
    job = implement(chat, TASK).line("job")

    def prepare() -> None:
        script(), script(), chat.plan_read()

    calls = {
        "implement": {"task": TASK},
        "deep_explore": {"question": TASK},
        "codex_reply": {"job": job, "prompt": TASK},
    }
    for tool, arguments in calls.items():
        lab.row(
            f"`{tool}`, one turn", partial(getattr(chat, tool), **arguments), stock, before=prepare, runs=5
        )
    lab.small.write({"AGENTS.md": "Use tabs.\n"})
    with_rules = "`implement`, one turn, with an AGENTS.md"
    lab.row(with_rules, partial(chat.implement, task=TASK), stock, before=prepare, runs=5)
    (lab.small.root / "AGENTS.md").unlink()
    lab.row("`job_wait`, on a job that has ended", lambda: chat.job_wait(job=job), PYTHON)
    for words in ("install --with-hook --trust", "doctor", "usage", "grant", "uninstall"):
        lab.row(f"`{words}`", process("cheap-labor", *words.split(), cwd=lab.small.root), PYTHON, runs=3)


def _time_true(lab: Lab, name: str, chat: Bridge, target: float | None) -> None:
    def call() -> None:
        assert chat.run_command(command="true", access="read").text.startswith("exit code: 0")

    lab.row(name, call, PYTHON, target)


def _time_writing(lab: Lab) -> None:
    project = guarded_repo(lab.home / "work" / "web")
    project.commit({"package.json": "{}", ".gitignore": "node_modules\n"})
    project.write({f"node_modules/p{number // 25}/f{number}.js": "" for number in range(50_000)})
    chat, numbers = Bridge.armed(project.root), itertools.count()

    def call(**options: str) -> None:
        # With the same words again it would be taken for a duplicate.
        assert "exit code: 0" in chat.run_command(command="true", args=[str(next(numbers))], **options).text

    floor = Floor("the same with `access=read`", lambda: call(access="read"))
    lab.row("sandboxed `true`, beside 50,000 files in `node_modules`", call, floor, 2)
