"""A repository's history as the plain counts that workspace.json holds."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from cheap_labor.git.gateway import Git
from cheap_labor.history import calibration, export, fragility
from cheap_labor.history.advice import MOST_PARTNERS
from cheap_labor.history.artifact_advisor import RecordedFragility, RecordedPair
from cheap_labor.history.cache import HistoryCache
from cheap_labor.history.commit_table import CommitTable
from cheap_labor.history.journal import Journal
from cheap_labor.history.pair_advisor import FEWEST_TOGETHER
from cheap_labor.history.scores import shipped_weights

_LEAST_SHARE = 0.2


@dataclass(frozen=True)
class Summary:
    commits: int
    pairs: list[RecordedPair]
    fragility: list[RecordedFragility]
    extras: dict[str, Any]
    entries: dict[str, dict[str, Any]]


def summarise(git: Git, journal: Journal, paths: Collection[str]) -> Summary:
    """The same journal and paths always give the same summary."""
    table = CommitTable.of(journal, paths)
    pairs = sorted(set(_pairs(table)), key=lambda pair: (pair.first, pair.second))
    paired = {path for pair in pairs for path in (pair.first, pair.second)}
    records = {path: fragility.record(journal, table, file) for file, path in enumerate(table.paths)}
    listed = [
        path for path, each in records.items() if path in paired or len(each.fixes) or len(each.reverts)
    ]
    excluded = fragility.not_handwritten(git, listed)
    scores = dict(zip(table.paths, fragility.scores(journal, table).round(3).tolist(), strict=True))
    fragile = [
        RecordedFragility(
            path,
            len(records[path].changes),
            len(records[path].reverts),
            0 if path in excluded else scores[path],
            path in excluded,
        )
        for path in listed
    ]
    advisor = HistoryCache(journal, calibration.calibrate(table, shipped_weights())).advisor(git, table)
    extras, entries = export.export(advisor, journal) if advisor else ({}, {})
    return Summary(table.commit_count, pairs, fragile, extras, entries)


def _pairs(table: CommitTable) -> Iterator[RecordedPair]:
    """Each file's most frequent partners."""
    changes = table.commits_of.sizes.tolist()
    for file in np.flatnonzero(table.commits_of.sizes >= FEWEST_TOGETHER).tolist():
        others, counts = np.unique(table.files_of.gather(table.commits_of[file])[0], return_counts=True)
        counts[others == file] = 0
        for place in np.argsort(-counts, kind="stable")[:MOST_PARTNERS]:
            other, together = int(others[place]), int(counts[place])
            if together >= max(FEWEST_TOGETHER, _LEAST_SHARE * changes[file]):
                first, second = sorted((table.paths[file], table.paths[other]))
                yield RecordedPair(
                    first, second, together, changes[file] + changes[other] - together, None, None
                )
