"""One repository's history, kept up with its HEAD in the background."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from cheap_labor.base import errors
from cheap_labor.base.git import Git
from cheap_labor.history.advice import Advisor

FEWEST_COMMITS = 10


@dataclass(frozen=True, slots=True)
class HistoryStatus:
    state: Literal["mining", "ready", "shallow", "thin", "failed"]
    note: str = ""
    progress: float | None = None


_MINING = HistoryStatus("mining", "Git history is still being read.")


class LiveHistory:
    def __init__(self, git: Git, on_change: Callable[[], None]) -> None:
        """`on_change` is called, on any thread, when `advisor` or `status` changed."""
        self.advisor: Advisor | None = None
        self.status = _MINING
        self._git = git
        self._on_change = on_change
        self._lock = threading.Lock()
        self._wanted: str | None = ""
        self._closed = False
        self._idle = threading.Event()
        self._idle.set()

    def follow(self, head: str | None) -> None:
        """Start catching up with `head`, unless that has been done. None means no commits."""
        with self._lock:
            if head == self._wanted or self._closed:
                return
            self._wanted = head
            if self._idle.is_set():
                self._idle.clear()
                threading.Thread(target=self._work, name="history", daemon=True).start()

    def wait(self) -> None:
        self._idle.wait()

    def close(self) -> None:
        self._closed = True

    def _work(self) -> None:
        while True:
            head = self._wanted
            try:
                self.advisor, self.status = self._learn(head)
            except Exception as error:
                self.status = HistoryStatus("failed", f"Git history can't be read. {errors.explain(error)}")
            self._on_change()
            with self._lock:
                if head == self._wanted or self._closed:
                    self._idle.set()
                    return

    def _learn(self, head: str | None) -> tuple[Advisor | None, HistoryStatus]:
        from cheap_labor.history import gitlog, journal, mined, timeline

        thin = HistoryStatus("thin", f"Advice from git history needs at least {FEWEST_COMMITS} commits.")
        if head is None:
            return None, thin
        read = journal.EMPTY.extended(self._git, gitlog.read_graph(self._git, head))
        line = timeline.Timeline.of(read, gitlog.read_tree(self._git, head))
        advisor = mined.MinedAdvisor(line, self._git.folder) if line.commit_count >= FEWEST_COMMITS else None
        if gitlog.is_shallow(self._git):
            return advisor, HistoryStatus("shallow", "This clone is shallow. Run `git fetch --unshallow`.")
        return advisor, HistoryStatus("ready") if advisor else thin
