"""Simpler ways to name a missing file, for the back-test to compare with."""

from collections.abc import Sequence

import numpy as np

from cheap_labor.history.advice import MOST_SUGGESTIONS
from cheap_labor.history.commit_table import CommitTable
from cheap_labor.history.journal import Array

# Ranked paths, and those of them that raise an alarm. None if the method has no alarm.
Ranking = tuple[list[str], set[str] | None]


def most_changed(table: CommitTable, changed: Sequence[str]) -> Ranking:
    """The files changed most in the last 500 commits, whatever the change is."""
    recent = np.flatnonzero(table.files_of.sizes)[-500:]
    return _ranked(table, _counts(table, recent), _known(table, changed)), None


def rose(table: CommitTable, changed: Sequence[str]) -> Ranking:
    """Zimmermann et al., 2005: commits that hold the whole change. Alarms at confidence 0.9, support 3."""
    known = _known(table, changed)
    commits, shared = np.unique(table.commits_of.gather(known)[0], return_counts=True)
    matching = commits[shared == len(changed)]
    support = _counts(table, matching)
    sure = np.flatnonzero((support >= 3) & (support >= 0.9 * len(matching)))
    return _ranked(table, support, known), {table.paths[file] for file in sure} - set(changed)


def tarmaq(table: CommitTable, changed: Sequence[str]) -> Ranking:
    """Rolfsnes et al., 2016: commits that hold the most of the change. By support, then confidence."""
    known = _known(table, changed)
    of_sources, source, _ = table.commits_of.gather(known)
    commits, place, shared = np.unique(of_sources, return_inverse=True, return_counts=True)
    useful = table.files_of.sizes[commits] > shared
    largest = shared == shared[useful].max(initial=0)
    parts = np.bincount(place, np.exp2(source), len(commits))
    best = np.zeros(len(table.paths))
    for part in np.unique(parts[largest]):
        matching = commits[parts == part]
        best = np.maximum(best, _counts(table, matching) * (1 + 1e-6 / len(matching)))
    return _ranked(table, best, known), None


def bugspots(times: Array, is_fix: Array, table: CommitTable) -> Array:
    """Lewis et al., 2013: each file's fixes, on a logistic curve over the project's age."""
    commits, files, _ = table.commits_of.gather(np.arange(len(table.paths)))
    when, files = times[commits[is_fix[commits]]], files[is_fix[commits]]
    latest = times[commits].max(initial=0)
    age = (latest - when) / max(latest - when.min(initial=latest), 1)
    return np.bincount(files, 1 / (1 + np.exp(12 * age)), len(table.paths))


def _known(table: CommitTable, changed: Sequence[str]) -> Array:
    return np.array([table.numbers[path] for path in changed if path in table.numbers], np.int64)


def _counts(table: CommitTable, commits: Array) -> Array:
    return np.bincount(table.files_of.gather(commits)[0], minlength=len(table.paths))


def _ranked(table: CommitTable, scores: Array, known: Array) -> list[str]:
    files = np.setdiff1d(np.flatnonzero(scores), known, assume_unique=True)
    return [table.paths[file] for file in files[np.argsort(-scores[files], kind="stable")[:MOST_SUGGESTIONS]]]
