"""Advice from a timeline."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cheap_labor.history.advice import Partner
from cheap_labor.history.counts import PairAdvisor
from cheap_labor.history.timeline import Timeline


class MinedAdvisor(PairAdvisor):
    def __init__(self, timeline: Timeline, root: Path) -> None:
        super().__init__({}, {}, root)
        self._timeline = timeline

    def _candidates(self, path: str) -> Sequence[Partner]:
        timeline = self._timeline
        if path not in self._partners and path in timeline.numbers:
            commits = timeline.commits_of[timeline.numbers[path]]
            counts = np.bincount(timeline.files_of.gather(commits)[0], minlength=1)
            self._partners[path] = [
                Partner(timeline.paths[file], int(counts[file]), len(commits))
                for file in np.argsort(-counts)[:11]
                if timeline.paths[file] != path and counts[file]
            ]
        return self._partners.get(path, ())
