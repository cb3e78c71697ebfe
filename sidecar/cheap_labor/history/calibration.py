"""Raises the alarm thresholds in a repository whose own recent commits would trip them too often."""

from collections.abc import Sequence

import numpy as np

from cheap_labor.history.commit_table import CommitTable
from cheap_labor.history.file_stats import FileStats
from cheap_labor.history.journal import Array
from cheap_labor.history.scores import Thresholds, Weights, score

WINDOW = 300
LARGEST_TESTED = 20

# The shares of recent commits that may alarm. In most repositories the floor allows fewer.
_MOST_ALARMS = Thresholds(warn=0.05, strict=0.015)
_MOST_REPLAYED = 900
_BLOCKS = 12


def window(sizes: Array, length: int = WINDOW) -> Array:
    """The last `length` commits of several files, and the commits of one file among them."""
    several = np.flatnonzero((sizes >= 2) & (sizes <= LARGEST_TESTED))
    commits = np.flatnonzero((sizes >= 1) & (sizes <= LARGEST_TESTED))
    return commits[commits >= several[-length:][0]] if len(several) else commits[:0]


def calibrate(table: CommitTable, weights: Weights) -> Thresholds:
    """Replays recent commits, each against the history before it. Whatever alarms is a false alarm."""
    commits = window(table.files_of.sizes)[-_MOST_REPLAYED:]
    highest = []
    for block in np.array_split(commits, _BLOCKS):
        if len(block):
            stats = FileStats(table.first(block[0]))
            for commit in block:
                changed = [table.paths[file] for file in table.files_of[commit]]
                highest.append(score(stats, weights, changed)[1].max(initial=0))
    return thresholds_for(highest, weights.floor)


def thresholds_for(highest: Sequence[float], floor: Thresholds) -> Thresholds:
    """`highest` has the top probability that each of some complete commits was given."""
    # A short history is padded, so that one or two odd commits don't silence it.
    ranked = sorted([*highest, *[0] * (100 - len(highest))], reverse=True)
    warn = max(floor.warn, ranked[int(_MOST_ALARMS.warn * len(ranked))])
    strict = max(floor.strict, warn, ranked[int(_MOST_ALARMS.strict * len(ranked))])
    return Thresholds(round(float(warn), 4), round(float(strict), 4))
