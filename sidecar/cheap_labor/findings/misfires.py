"""Turns a rule off in a repository whose own latest commits trip it too often."""

import subprocess
import threading
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from cheap_labor import __version__
from cheap_labor.base import storage
from cheap_labor.git import ancestry
from cheap_labor.git.gateway import Git
from cheap_labor.process import lifeline
from cheap_labor.process.python import module_command

WINDOW = 200

_FEWEST, _LARGEST_SHARE = 3, 0.02
_MOST_STORED = 1000
_FILE = "replayed-findings.json"


@dataclass
class _Replayed:
    version: str
    fired: dict[str, list[str]]


def turned_off(fired: Sequence[Collection[str]]) -> dict[str, int]:
    """Given the rules that each commit tripped: those to turn off, each with its number of commits."""
    counts = Counter(rule for rules in fired for rule in rules)
    return {rule: n for rule, n in counts.items() if n >= _FEWEST and n > _LARGEST_SHARE * len(fired)}


def window(git: Git, head: str) -> list[str]:
    return ancestry.ordinary_commits(git, head, WINDOW)


def stored(git: Git) -> dict[str, list[str]]:
    """The rules that each replayed commit tripped."""
    replayed = storage.load(storage.project_state(git.folder, _FILE), _Replayed)
    return replayed.fired if replayed and replayed.version == __version__ else {}


def store(git: Git, fired: dict[str, list[str]]) -> None:
    with suppress(OSError):  # as in a read-only home, where every rule then stays on
        kept = dict(islice(fired.items(), _MOST_STORED))
        storage.save(storage.project_state(git.folder, _FILE), _Replayed(__version__, kept))


class Misfires:
    """The replay runs only once there is a finding to vouch for, and only on commits that are new to it."""

    def __init__(self, git: Git, on_change: Callable[[], None]) -> None:
        self._git = git
        self._on_change = on_change
        self._lock = threading.Lock()
        self._head: str | None = None
        self._off: dict[str, int] = {}
        self._process: subprocess.Popen[bytes] | None = None
        self._idle = threading.Event()
        self._idle.set()

    def rules_off(self, head: str, patience: float) -> dict[str, int]:
        """As far as is known within `patience` seconds."""
        with self._lock:
            if head != self._head and self._idle.is_set():
                commits = window(self._git, head)
                self._head = head
                if not self._load(commits) and len(commits) >= _FEWEST:
                    self._start(head, commits)
        self._idle.wait(patience)
        return self._off

    def close(self) -> None:
        if self._process:
            self._process.kill()

    def _load(self, commits: list[str]) -> bool:
        """False if some of the commits are still to be replayed."""
        fired = stored(self._git)
        known = [fired[commit] for commit in commits if commit in fired]
        self._off = turned_off(known)
        return len(known) == len(commits)

    def _start(self, head: str, commits: list[str]) -> None:
        command = module_command("cheap_labor.findings.replay", str(self._git.folder), head)
        self._process = process = lifeline.start(command, stdout=subprocess.PIPE)
        self._idle.clear()

        def finish() -> None:
            before = self._off
            try:
                with process:
                    process.wait()
                self._load(commits)
            finally:
                self._idle.set()
            if self._off != before:
                self._on_change()

        threading.Thread(target=finish, name="replay", daemon=True).start()
