"""Flags the files that keep getting fixed or reverted.

Fixes mostly follow how busy a file is, so a flag is worded as counts, and not as a prediction.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

import numpy as np

from cheap_labor.base import file_kinds, phrases
from cheap_labor.git import attributes, log
from cheap_labor.git.gateway import Git
from cheap_labor.history import labels, path_traits
from cheap_labor.history.advice import MOST_FLAGGED, Fragility, Observation
from cheap_labor.history.commit_table import CommitTable
from cheap_labor.history.file_stats import halved
from cheap_labor.history.journal import Array, Journal

FEWEST_FIXES = 3  # in a year; a revert counts twice

_FLAGGED_SHARE, _FEWEST_FLAGGED = 0.03, 3
_YEAR = 365 * 24 * 3600
_CITED = 3


@dataclass(frozen=True)
class FixHistory:
    """A file's commits of each kind, oldest first."""

    changes: Array
    fixes: Array
    reverts: Array


def record(journal: Journal, table: CommitTable, file: int, since: int | None = None) -> FixHistory:
    commits = table.commits_of[file]
    if since is not None:
        commits = commits[journal.times[commits] >= since]
    kinds = journal.kinds[commits]
    return FixHistory(commits, commits[kinds == labels.FIX], commits[kinds == labels.REVERT])


def scores(journal: Journal, table: CommitTable) -> Array:
    """For each file, from 0 to 1: fixes, reverts and a little for any change. Recent ones count most."""
    commits, file, _ = table.commits_of.gather(np.arange(len(table.paths)))
    sizes, kinds = table.files_of.sizes, journal.kinds
    harm = np.select([kinds == labels.REVERT, kinds == labels.FIX, kinds == labels.BOT], [2, 1, 0], 0.1)
    ages = np.cumsum(sizes[::-1] > 0)[::-1]
    weight = harm * (halved(ages, 1500) + 8 * halved(ages, 50)) * np.minimum(1, 4 / np.maximum(sizes, 1))
    total = np.bincount(file, weight[commits], len(table.paths))
    scaled: Array = total / (total + 20)
    return scaled


def last_year(journal: Journal) -> int:
    """The start of the day a year before the latest commit."""
    latest = int(journal.times[journal.times > 0][-20:].max(initial=0))
    return (latest - _YEAR) // 86400 * 86400


def day(time: int) -> str:
    return datetime.fromtimestamp(min(max(time, 0), 1 << 37), UTC).date().isoformat()


def not_handwritten(git: Git, paths: Sequence[str]) -> set[str]:
    """Lock, generated and vendored files, told by name, by .gitattributes or by a generator's mark."""
    if not paths:
        return set()
    declared = attributes.with_any_set(git, paths, "linguist-generated", "linguist-vendored")
    return declared | {
        path for path in paths if file_kinds.is_tooling(path) or labels.says_generated(_beginning(git, path))
    }


def _worst(git: Git, journal: Journal, table: CommitTable, score: Array, since: int) -> dict[str, FixHistory]:
    """The files to flag, worst first. Tests and prose are left out: they only come along with fixes."""
    most = int(np.clip(_FLAGGED_SHARE * len(table.paths), _FEWEST_FLAGGED, MOST_FLAGGED))
    is_code = table.traits[:, [path_traits.IS_TEST, path_traits.IS_PROSE]].sum(axis=1) == 0
    ranked = np.argsort(-score, kind="stable")
    records = {}
    for file in ranked[is_code[ranked]][: 4 * MOST_FLAGGED].tolist():
        each = record(journal, table, file, since)
        if len(each.fixes) + 2 * len(each.reverts) >= FEWEST_FIXES:
            records[table.paths[file]] = each
    left_out = not_handwritten(git, list(records))
    return dict(islice(((path, each) for path, each in records.items() if path not in left_out), most))


def flag(git: Git, journal: Journal, table: CommitTable) -> dict[str, Fragility]:
    """The few files to flag, worst first, each with the commits that show why."""
    since, score = last_year(journal), scores(journal, table)
    records = _worst(git, journal, table, score, since)
    cited = {
        commit
        for each in records.values()
        for kind in (each.fixes, each.reverts)
        for commit in kind[-_CITED:]
    }
    subject = subjects(git, journal, sorted(cited))

    def observe(claim: str, commits: Array) -> Observation:
        latest = commits[-_CITED:][::-1]
        ids = " ".join(journal.commit_id(commit)[:12] for commit in latest)
        return Observation(
            claim, f"git show -s --format=%s {ids}", "\n".join(subject[each] for each in latest)
        )

    flagged = {}
    for path, each in records.items():
        kinds = {
            f"{verb} {_times(len(commits))}": commits
            for verb, commits in (("fixed", each.fixes), ("reverted", each.reverts))
            if len(commits)
        }
        flagged[path] = Fragility(
            f"{' and '.join(kinds)} in {phrases.count(len(each.changes), 'commit')} since {day(since)}",
            round(float(score[table.numbers[path]]), 3),
            tuple(observe(f"{claim} since {day(since)}", commits) for claim, commits in kinds.items()),
        )
    return flagged


def subjects(git: Git, journal: Journal, commits: Sequence[int]) -> dict[int, str]:
    """The subject line of each commit, by its number in the journal."""
    found = log.commits_named(git, [journal.commit_id(commit) for commit in commits])
    readable = (os.fsencode(each.subject).decode(errors="replace") for each in found)
    return dict(zip(commits, readable, strict=False))


def _times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")


def _beginning(git: Git, path: str) -> bytes:
    try:
        with open(git.folder / path, "rb", buffering=0, opener=_open_plainly) as file:
            return file.read(400) or b""
    except OSError:
        return b""


def _open_plainly(path: str, flags: int) -> int:
    """Neither waits on a FIFO nor follows a link."""
    return os.open(path, flags | os.O_NONBLOCK | os.O_NOFOLLOW)
