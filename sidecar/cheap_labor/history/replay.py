"""Walks through a repository's recent commits, showing each only the history that came before it."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from cheap_labor.findings.commits import Past
from cheap_labor.findings.comparison import Comparison
from cheap_labor.git.gateway import Git
from cheap_labor.history import calibration, gitlog
from cheap_labor.history.advice import FEWEST_COMMITS
from cheap_labor.history.cache import REFRESH
from cheap_labor.history.commit_table import ARTIFACT, CommitTable
from cheap_labor.history.journal import Array, Journal


@dataclass(frozen=True)
class Trial:
    """A commit with one modified file hidden, or with none. A commit's hidden files together weigh 1."""

    commit: int
    changed: list[str]
    hidden: str | None
    weight: float


def tested_commits(journal: Journal, length: int = calibration.WINDOW) -> Array:
    """The recent commits to test on. In a short history, the older half is kept for learning."""
    sizes = np.diff(journal.starts)
    readable = np.flatnonzero(sizes)
    first = max(FEWEST_COMMITS, min(len(readable) // 2, 200))
    commits = calibration.window(sizes, length)
    return commits[np.searchsorted(readable, commits) >= first]


def table_before(git: Git, journal: Journal, commit: int) -> CommitTable:
    landed = np.flatnonzero(journal.on_line[:commit])[-1]
    paths = set(gitlog.read_tree(git, journal.commit_id(landed)))
    for pending in range(landed + 1, commit):
        paths |= {path for path, status in journal.changes(pending).items() if status in "AR"}
    return CommitTable.of(journal.first(commit), paths)


def blocks(commits: Array) -> list[list[int]]:
    """The commits of each round. History is refreshed between rounds."""
    return [commits[start : start + REFRESH].tolist() for start in range(0, len(commits), REFRESH)]


def round_of(git: Git, journal: Journal, block: list[int]) -> tuple[CommitTable, list[Trial]]:
    trials = [trial for commit in block for trial in _trials(journal, commit)]
    return table_before(git, journal, block[0]), trials


def comparisons(git: Git, journal: Journal, trials: list[Trial]) -> Iterator[Comparison | None]:
    """Each trial's diff. The hidden file is as it was before the commit."""
    for commit, its_trials in groupby(trials, lambda trial: trial.commit):
        past = _past_of(git.folder).commit(journal.commit_id(commit))
        yield from (past.comparison(trial.hidden) if past else None for trial in its_trials)


@functools.lru_cache(1)
def _past_of(root: Path) -> Past:
    """Kept between rounds, so that the index of words is made only once."""
    return Past(Git(root))


def _trials(journal: Journal, commit: int) -> Iterator[Trial]:
    changes = journal.changes(commit)
    paths = sorted(changes.keys() - {ARTIFACT})
    if paths:
        yield Trial(commit, paths, None, 1)
    modified = [path for path in paths if changes[path] == "M"] if len(paths) > 1 else []
    for hidden in modified:
        yield Trial(commit, [path for path in paths if path != hidden], hidden, 1 / len(modified))
