"""The timeline's property test through the real bridge and sandbox, with the sidecar killed during calls."""

import http.client
import os
import random
import shlex
import signal
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from cheap_labor.base.errors import UserError
from cheap_labor.timeline import listing
from cheap_labor.timeline.steps import HUMAN
from scripts.benchmarks.lab import Lab
from tests.support.doors import Bridge, cli, sidecar_pid
from tests.support.interleaving import Interrupted, SharedFolder
from tests.support.repos import Repo

ON_REQUEST = True
_ACTS = 60
_KILLED_SHARE = 0.15


class KillableChat:
    """What `SharedFolder` needs of a chat. Each method that writes returns the step that it made."""

    def __init__(self, root: Path, name: str, dice: random.Random) -> None:
        self.root, self.name, self._dice = root, name, dice
        self._bridge = Bridge.armed(root, "auto")
        self._last_seconds: dict[str, float] = {}

    def write(self, path: str, text: str) -> str | None:
        return self._step_of("write_file", path=path, content=text)

    def delete(self, path: str) -> str | None:
        self._bridge.read_file(path=path)
        return self._step_of("edit_pack", deletes=[path])

    def replace(self, path: str, old: str, new: str) -> str | None:
        return self._step_of("edit_file", path=path, search=old, replace=new)

    def run(self, texts: dict[str, str | None]) -> str | None:
        lines = ["mkdir -p src data"]
        for path, text in texts.items():
            lines.append(f"rm {path}" if text is None else f"printf %s {shlex.quote(text)} > {path}")
        return self._step_of(
            "run_command", command="sh", args=["-c", "; sleep 0.02; ".join(lines)], access="write"
        )

    def undo_as_step(self, step_id: str) -> str | None:
        return self._step_of("rollback", id=step_id)

    def restore(self, step_id: str) -> None:
        cli("rollback", step_id, cwd=self.root)

    def _step_of(self, tool: str, **arguments: object) -> str | None:
        self._bridge.plan_read()  # a call in between, or an equal one would be dropped as a duplicate
        known = self._newest_step()
        if tool in self._last_seconds and self._dice.random() < _KILLED_SHARE:
            self._kill_during(tool, arguments)
            raise Interrupted(self._newest_step(known))
        began = time.perf_counter()
        answer = self._bridge.call(tool, **arguments)
        self._last_seconds[tool] = time.perf_counter() - began
        if "state: waiting" in answer.text:
            answer = self._bridge.approved(answer)
        if answer.is_error:
            raise UserError(answer.text)
        return self._newest_step(known)

    def _kill_during(self, tool: str, arguments: dict[str, object]) -> None:
        delay = self._dice.random() * self._last_seconds[tool]
        killer = threading.Timer(delay, os.kill, [sidecar_pid(), signal.SIGKILL])
        killer.start()
        with suppress(OSError, http.client.HTTPException):
            self._bridge.call(tool, **arguments)
        killer.join()
        time.sleep(0.1)
        cli("allow", self.root)  # starts the next sidecar
        self._bridge.checkpoint(note=os.urandom(4).hex())  # which closes the step that was cut short

    def _newest_step(self, other_than: str | None = None) -> str | None:
        steps = (step for step in listing.newest(self.root, 10) if step.author != HUMAN and not step.is_named)
        newest = next((step.id for step in steps), None)
        return None if newest == other_than else newest


def run(lab: Lab) -> None:
    tally: Counter[str] = Counter()
    for seed in range(lab.runs):
        repo, dice = Repo.create(lab.home / f"kills/{seed}"), random.Random(seed)
        folder = SharedFolder(repo, [KillableChat(repo.root, name, dice) for name in ("aaaa", "bbbb")], dice)
        for _ in range(_ACTS):
            folder.act()
        folder.check_every_state_can_be_had_again()
        tally.update(folder.tally)
    counts = ", ".join(f"{amount:,} {name}" for name, amount in tally.items())
    print(f"| {lab.runs * _ACTS:,} acts with nothing lost: {counts} | | | | | |")
    cli("mode", "normal")
