"""Raises the alarm thresholds in a repository whose own recent commits would trip them too often."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from cheap_labor.history.habits import Habits
from cheap_labor.history.journal import Array
from cheap_labor.history.scoring import Thresholds, Weights, score
from cheap_labor.history.timeline import Timeline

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


def calibrate(
    timeline: Timeline, weights: Weights, replayed: Mapping[int, float]
) -> tuple[Thresholds, dict[int, float]]:
    """Replays recent commits, each against the history before it. Whatever alarms is a false alarm.

    Also returns each commit's top probability. Given back as `replayed`, it leaves only new commits to do.
    """
    commits = window(timeline.files_of.sizes)[-_MOST_REPLAYED:].tolist()
    highest = {commit: replayed[commit] for commit in commits if commit in replayed}
    if new := [commit for commit in commits if commit not in highest]:
        blocks = math.ceil(_BLOCKS * len(new) / len(commits))
        for block in np.array_split(new, min(blocks, len(new))):
            habits = Habits(timeline.first(block[0]))
            for commit in block.tolist():
                changed = [timeline.paths[file] for file in timeline.files_of[commit]]
                highest[commit] = float(score(habits, weights, changed)[1].max(initial=0))
    return thresholds_for(list(highest.values()), weights.floor), highest


def thresholds_for(highest: Sequence[float], floor: Thresholds) -> Thresholds:
    """`highest` has the top probability that each of some complete commits was given."""
    # A short history is padded, so that one or two odd commits don't silence it.
    ranked = sorted([*highest, *[0] * (100 - len(highest))], reverse=True)
    warn = max(floor.warn, ranked[int(_MOST_ALARMS.warn * len(ranked))])
    strict = max(floor.strict, warn, ranked[int(_MOST_ALARMS.strict * len(ranked))])
    return Thresholds(round(float(warn), 4), round(float(strict), 4))
