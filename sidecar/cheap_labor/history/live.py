"""One repository's history, kept up with its HEAD in the background."""

import functools
import os
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cheap_labor.base import errors, files
from cheap_labor.git.gateway import Git
from cheap_labor.history.advice import FEWEST_COMMITS, Advisor
from cheap_labor.process import lifeline
from cheap_labor.process.python import module_command

if TYPE_CHECKING:
    from cheap_labor.history.cache import HistoryCache
    from cheap_labor.history.journal import Journal
    from cheap_labor.history.model_advisor import MinedAdvisor

_RETRY_SECONDS = 30
_PROGRESS_SECONDS = 0.3
_LOADING_SECONDS = 3.0


@dataclass(frozen=True, slots=True)
class HistoryStatus:
    state: Literal["mining", "ready", "shallow", "thin", "failed"]
    note: str = ""
    progress: float | None = None


MINING = "Git history is still being read."
_SHALLOW = "This clone is shallow, so it lacks older history. `git fetch --unshallow` brings it."


def thin_note(commits: int) -> str:
    return f"Advice from git history needs at least {FEWEST_COMMITS} usable commits; it has {commits}."


class LiveHistory:
    def __init__(self, git: Git, on_change: Callable[[], None]) -> None:
        """`on_change` is called, on any thread, when `advisor` or `status` changed."""
        self.advisor: Advisor | None = None
        self.status = HistoryStatus("mining", MINING)
        self.learned: HistoryCache | None = None
        self._git = git
        self._on_change = on_change
        self._lock = threading.Lock()
        self._wanted: str | None = ""
        self._again = False
        self._closed = False
        self._idle = threading.Event()
        self._idle.set()
        self._cache_tried = threading.Event()
        self._miner: subprocess.Popen[bytes] | None = None
        self._shallow: tuple[Path, files.Signature | None] | None = None
        self._earlier: Callable[[str], Advisor] | None = None
        self._finished = 0.0

    def follow(self, head: str | None) -> None:
        """Start catching up with `head`, unless that is done or under way. None means no commits."""
        with self._lock:
            if self._closed or (head == self._wanted and not self._is_outdated()):
                return
            self._wanted, self._again = head, True
            if self._idle.is_set():
                self._idle.clear()
                threading.Thread(target=self._work, name="history", daemon=True).start()

    def advisor_at(self, base: str | None) -> Advisor | None:
        """The advisor for judging the commits since `base`, which mustn't count as their own precedent."""
        return self._earlier(base) if self._earlier and base else self.advisor

    def wait(self) -> None:
        self._idle.wait()

    def wait_for_first_advice(self, seconds: float) -> None:
        """Up to `seconds`. What was mined before is always waited for, as it takes only a moment to load."""
        self._cache_tried.wait(_LOADING_SECONDS)
        if seconds and self.status.state == "mining":
            self._idle.wait(seconds)

    def close(self) -> None:
        self._cache_tried.set()
        with self._lock:
            self._closed = True
            if self._miner:
                self._miner.kill()

    def _is_outdated(self) -> bool:
        """A failure may pass, and a shallow clone may deepen, with HEAD unmoved."""
        if not self._idle.is_set():
            return False
        if self.status.state == "shallow" and self._shallow:
            return files.signature(self._shallow[0]) != self._shallow[1]
        return self.status.state == "failed" and time.monotonic() - self._finished > _RETRY_SECONDS

    def _work(self) -> None:
        while True:
            with self._lock:
                if self._closed or not self._again:
                    self._finished = time.monotonic()
                    self._idle.set()
                    self._cache_tried.set()
                    return
                head, self._again = self._wanted, False
            try:
                self._publish(*self._learn(head))
            except Exception as error:
                self.learned = None
                note = f"Git history can't be read. {errors.explain(error)}"
                self._publish(self.advisor, HistoryStatus("failed", note))

    def _publish(self, advisor: Advisor | None, status: HistoryStatus) -> None:
        if not self._closed:
            self.advisor, self.status = advisor, status
            try:
                self._on_change()
            except Exception as error:
                errors.explain(error)  # logs it; `wait` must still return

    def _learn(self, head: str | None) -> tuple[Advisor | None, HistoryStatus]:
        if head is None:
            self._earlier = None
            return None, HistoryStatus("thin", thin_note(0))
        from cheap_labor.history import gitlog
        from cheap_labor.history.cache import HistoryCache, cache_file  # numpy is slow to import

        marker = gitlog.shallow_marker(self._git)
        shallow = files.signature(marker)
        cache = cache_file(self._git)
        if self.learned is None or self._shallow != (marker, shallow):
            self.learned = HistoryCache.from_file(cache)
        self._shallow = marker, shallow

        known = self.learned.towards(self._git, head)
        if not known.is_near(self._git, head):
            self._cache_tried.set()
            known = HistoryCache.from_bytes(self._mine(head, cache))
        self.learned, timeline = known.caught_up(self._git, head, gitlog.read_tree(self._git, head))
        advisor = self.learned.advisor(self._git, timeline)
        if advisor:
            advisor_at = functools.partial(_advisor_at, advisor, self.learned.journal)
            self._earlier = functools.lru_cache(1)(advisor_at)
        else:
            self._earlier = None
        if shallow:
            return advisor, HistoryStatus("shallow", _SHALLOW)
        if advisor is None:
            return None, HistoryStatus("thin", thin_note(timeline.commit_count))
        return advisor, HistoryStatus("ready")

    def _mine(self, head: str, cache: Path | None) -> bytes:
        command = module_command("cheap_labor.history.miner", str(self._git.folder), head)
        if cache:
            command.append(str(cache))
        with self._lock:
            if self._closed:
                raise errors.UserError("The project was closed.")
            self._miner = miner = lifeline.start(command, stdout=subprocess.PIPE)
        with miner:
            assert miner.stdout
            reported = 0.0
            while line := miner.stdout.readline().strip():
                if self.advisor is None and time.monotonic() - reported > _PROGRESS_SECONDS:
                    reported = time.monotonic()
                    self._publish(None, HistoryStatus("mining", MINING, round(0.95 * float(line), 2)))
            result = miner.stdout.read()
            if miner.wait():
                raise errors.UserError(os.fsdecode(result[:2000]) or "Its reader was stopped. Try again.")
        return result


def _advisor_at(advisor: "MinedAdvisor", journal: "Journal", base: str) -> Advisor:
    position = journal.position(base)
    if position is None or base == journal.head:
        return advisor
    return advisor.first(position + 1)
