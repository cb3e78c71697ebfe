"""The real Codex binary, in the test's scratch home, talking to a scripted model.

Ask for the `codex` fixture, then `codex.model.script(patch(...), say("done"))`.
To try another version of Codex, set TESTED_CODEX to its program's path.
"""

import os
import re
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from codex_cli_bin import bundled_codex_path

from cheap_labor.app_server import AppServer
from cheap_labor.base import environment
from cheap_labor.demo.fake_model import FakeModel, say
from tests.support.doors import cli, eventually

DONE = say("IMPLEMENTATION COMPLETE")


@dataclass
class RealCodex:
    model: FakeModel
    home: Path

    @property
    def config(self):
        return self.home / "config.toml"

    def trust_project(self, root):
        with self.config.open("a") as config:
            config.write(f'\n[projects."{root}"]\ntrust_level = "trusted"\n')

    def trust_hooks(self, root):
        """Accept every hook that Codex finds in `root`, as a user does in `/hooks`."""
        with AppServer(root) as server:
            hooks = server.request("hooks/list", {"cwds": [str(root)]})["data"][0]["hooks"]
            state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
            edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
            server.request("config/batchWrite", {"edits": [edit]})
        return hooks

    def exec(self, cwd, prompt="Do the task.", *flags):
        """One turn of plain `codex exec`, free to write in `cwd`."""
        command = ["codex", "exec", "--sandbox", "workspace-write", "--model", "gpt-5.6-luna", *flags, prompt]
        return subprocess.run(
            command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=150
        )


@contextmanager
def real_codex(home, monkeypatch):
    folder = home / "codex-bin"
    folder.mkdir()
    (folder / "codex").symlink_to(os.environ.get("TESTED_CODEX") or bundled_codex_path())
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    environment.remember(os.environ)
    with FakeModel() as model:
        model.configure(home / ".codex")
        yield RealCodex(model, home / ".codex")


def update(path, old, new):
    """One operation of a patch: replace the line `old`."""
    return f"*** Update File: {path}\n@@\n-{old}\n+{new}\n"


def envelope(*operations):
    return "*** Begin Patch\n" + "".join(operations) + "*** End Patch\n"


def processes_in(folder):
    """The live processes whose working folder is `folder` or below it."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and Path(process.cwd()).is_relative_to(folder):
                found.append(process)
    return found


def ended(bridge, answer):
    """Follows a job to its end. A command that ended at once is no job."""
    while re.search(r"^state: (running|waiting)$", answer.text, re.MULTILINE):
        answer = bridge.call("job_wait", job=answer.line("job"))
    return answer


def implement(bridge, task="Do the task.", **options):
    return ended(bridge, bridge.call("implement", task=task, **options))


def running_job():
    """The id of the newest job that runs, as the user finds it."""
    return eventually(lambda: re.search(r"(\w{8}) .* running", cli("jobs").stdout))[1]


def meanwhile(action, then=DONE):
    """A step of the model's script, in which the human acts while it thinks."""

    def step(_):
        action()
        return then

    return step
