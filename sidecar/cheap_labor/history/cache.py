"""One repository's mined history as it is kept on disk, and how it catches up with a new head."""

import functools
import io
import zipfile
from collections.abc import Callable, Collection
from dataclasses import astuple, dataclass, fields
from pathlib import Path

import numpy as np

from cheap_labor import __version__
from cheap_labor.base import storage
from cheap_labor.git import ancestry
from cheap_labor.git.gateway import Git, join_paths, split_paths
from cheap_labor.history import calibration, fragility, gitlog
from cheap_labor.history.advice import FEWEST_COMMITS
from cheap_labor.history.commit_table import CommitTable
from cheap_labor.history.journal import EMPTY, Journal
from cheap_labor.history.model_advisor import MinedAdvisor
from cheap_labor.history.pair_advisor import exists_in
from cheap_labor.history.scores import Thresholds, shipped_weights

REFRESH = 20

# Reading or replaying this many commits takes less than starting a process would.
_QUICK = 100
_NEVER = Thresholds(1, 1)


@dataclass(frozen=True, eq=False)
class HistoryCache:
    journal: Journal = EMPTY
    thresholds: Thresholds = _NEVER
    unreplayed: int = REFRESH  # commits gained or lost since the thresholds were set

    def towards(self, git: Git, head: str) -> "HistoryCache":
        """The part of this that still holds at `head`."""
        if self.journal.head == head:
            return self
        kept = self.journal.shared_with(git, head)
        return HistoryCache(kept, self.thresholds, self.unreplayed + len(self.journal) - len(kept))

    def is_near(self, git: Git, head: str) -> bool:
        """Whether catching up is little work. Call `towards` first."""
        ahead = ancestry.count_commits(git, head, self.journal.head, _QUICK + 1)
        return self.unreplayed + ahead < REFRESH or len(self.journal) + ahead <= _QUICK

    def caught_up(
        self,
        git: Git,
        head: str,
        paths: Collection[str],
        report: Callable[[float], None] = lambda share: None,
    ) -> tuple["HistoryCache", CommitTable]:
        """`paths` are the files that exist at `head`. Call `towards` first."""
        journal = self.journal.up_to(git, head, report)
        table = CommitTable.of(journal, paths)
        unreplayed = self.unreplayed + len(journal) - len(self.journal)
        if unreplayed < REFRESH:
            return HistoryCache(journal, self.thresholds, unreplayed), table
        return HistoryCache(journal, calibration.calibrate(table, shipped_weights()), 0), table

    def advisor(self, git: Git, table: CommitTable) -> MinedAdvisor | None:
        if table.commit_count < FEWEST_COMMITS:
            return None
        flagged = fragility.flag(git, self.journal, table)
        exists = functools.partial(exists_in, git.folder)
        return MinedAdvisor(table, shipped_weights(), self.thresholds, flagged, self.journal.short_id, exists)

    def to_bytes(self) -> bytes:
        arrays = {each.name: getattr(self.journal, each.name) for each in fields(Journal)}
        arrays["names"] = np.frombuffer(join_paths(self.journal.names), np.uint8)
        content = io.BytesIO()
        np.savez(
            content, version=__version__, calibration=[*astuple(self.thresholds), self.unreplayed], **arrays
        )
        return content.getvalue()

    @classmethod
    def from_file(cls, path: Path | None) -> "HistoryCache":
        try:
            return cls.from_bytes(path.read_bytes()) if path else cls()
        except OSError:
            return cls()

    @classmethod
    def from_bytes(cls, content: bytes) -> "HistoryCache":
        """Damaged bytes, or another version's, give an empty result: history is then mined again."""
        try:
            arrays = dict(np.load(io.BytesIO(content)))
            if arrays.pop("version") != __version__:
                return cls()
            warn, strict, unreplayed = arrays.pop("calibration").tolist()
            journal = Journal(**{**arrays, "names": split_paths(arrays["names"].tobytes())})
        except (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile):
            return cls()
        return cls(journal, Thresholds(warn, strict), int(unreplayed))


def cache_file(git: Git) -> Path | None:
    """A shallow clone has none, as its history changes when it deepens."""
    return None if gitlog.shallow_marker(git).exists() else storage.project_state(git.folder, "history.npz")


def read_journal(git: Git, head: str, report: Callable[[float], None] = lambda share: None) -> Journal:
    """The journal of `head`, read in this process. For verbs that have nothing else to do meanwhile."""
    return HistoryCache.from_file(cache_file(git)).towards(git, head).journal.up_to(git, head, report)
