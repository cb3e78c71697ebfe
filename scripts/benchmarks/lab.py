"""A scratch home with a clean environment, the repositories to measure on, and the stopwatch."""

import compileall
import functools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

import cheap_labor
from scripts.benchmarks import inputs
from tests.support.doors import cli, sidecar_pid
from tests.support.repos import Repo, guarded_repo

Action = Callable[[], object]


@dataclass(frozen=True)
class Floor:
    name: str
    action: Action


def process(*command: str | Path, cwd: Path | None = None, stdin: bytes = b"") -> Callable[[], bytes]:
    """An action that runs a program to its end, and returns its output."""
    words = [shutil.which(command[0]) or command[0], *command[1:]]
    return lambda: subprocess.run(words, cwd=cwd, input=stdin, capture_output=True).stdout


def git_floor(repo: Repo, *args: str) -> Floor:
    return Floor(f"git {args[0]}", process("git", *args, cwd=repo.root))


PYTHON = Floor("python -I -S", process(sys.executable, "-I", "-S", "-c", "pass"))


class Lab:
    def __init__(self, home: Path, large_source: Path | None, runs: int) -> None:
        self.home = home
        self.runs = runs
        self._large_source = large_source

    @functools.cached_property
    def small(self) -> Repo:
        return guarded_repo(self.home / "small")

    @functools.cached_property
    def large(self) -> Repo:
        """Leave it as you found it: the groups share it."""
        if self._large_source:
            subprocess.run(["git", "clone", "-q", self._large_source, self.home / "large"], check=True)
            repo = Repo(self.home / "large")
        else:
            repo = inputs.large_repository(self.home / "large")
        return inputs.settled(repo)

    @functools.cached_property
    def large_artifact(self) -> Repo:
        return inputs.settled(inputs.large_artifact(self.home / "rules"))

    def row(
        self,
        name: str,
        action: Action,
        floor: Floor,
        target: float | None = None,
        *,
        before: Action = lambda: None,
        runs: int | None = None,
    ) -> None:
        """Times `action` and its floor in turn, after one unmeasured round. `before` isn't timed."""
        rounds = []
        for _ in range(1 + min(runs or self.runs, self.runs)):
            before()
            rounds.append((seconds(action), seconds(floor.action)))
        ours, floors = (statistics.median(column) for column in zip(*rounds[1:], strict=True))
        self.report(name, ours, floor.name, floors, target)

    def once(self, name: str, action: Action, floor: Floor) -> None:
        """For what happens only the first time."""
        self.report(name, seconds(action), floor.name, seconds(floor.action))

    def adding_all(self, repo: Repo) -> Floor:
        """Git storing every file of `repo` in an empty repository."""
        store = tempfile.mkdtemp(dir=self.home)
        subprocess.run(["git", "init", "-q", "--bare", store], check=True)
        return Floor(
            "git add", process("git", "--git-dir", store, "--work-tree", ".", "add", ".", cwd=repo.root)
        )

    def report(
        self, name: str, ours: float, floor_name: str, floor: float, target: float | None = None
    ) -> None:
        verdict = "" if target is None else f"{target:g}"
        if target is not None and ours / floor > target:
            verdict += " missed"
        cells = [
            name,
            f"{ours * 1000:.1f}",
            floor_name,
            f"{floor * 1000:.1f}",
            f"{ours / floor:.2f}",
            verdict,
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def report_size(name: str, size: int, target_mb: int | None = None) -> None:
    verdict = "" if target_mb is None else f"{target_mb} MB"
    if target_mb is not None and size > target_mb << 20:
        verdict += " missed"
    print(f"| {name}: {size / (1 << 20):.1f} MB | | | | | {verdict} |", flush=True)


def memory() -> int:
    return psutil.Process(sidecar_pid()).memory_info().rss


def peak_memory() -> int:
    """The most that the sidecar has held. Linux only."""
    status = Path(f"/proc/{sidecar_pid()}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) << 10


def seconds(action: Action) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


@contextmanager
def open_lab(large_source: Path | None, runs: int) -> Iterator[Lab]:
    compileall.compile_dir(Path(cheap_labor.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory(prefix="cl-bench-") as folder:
        home = Path(folder).resolve()
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        os.environ.clear()
        os.environ.update(HOME=str(home), PATH=path, LANG="C.UTF-8", GIT_CONFIG_NOSYSTEM="1")
        (home / ".gitconfig").write_text(inputs.GIT_CONFIG)
        try:
            yield Lab(home, large_source, runs)
        finally:
            cli("stop")
