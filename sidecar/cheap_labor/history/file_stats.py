"""What a timeline says about each commit, file and family of files, whatever the change at hand."""

import numpy as np

from cheap_labor.history import names
from cheap_labor.history.commit_table import CommitTable, distinct
from cheap_labor.history.journal import Array


def halved(ages: Array, half_life: float) -> Array:
    weights: Array = np.exp2(ages * (-1 / half_life))
    return weights


class FileStats:
    def __init__(self, timeline: CommitTable) -> None:
        self.timeline = timeline
        self.traits = timeline.traits
        self._families: dict[int, tuple[Array, Array]] = {}

        # For each commit. Ages are counted in commits, so a quiet year forgets nothing.
        self.size = timeline.files_of.sizes
        self.age = np.cumsum(self.size[::-1] > 0)[::-1]
        self.weight = halved(self.age, 3000) * np.minimum(1, 4 / np.maximum(self.size, 1))

        # For each file.
        count = len(timeline.paths)
        commits, files, later = timeline.commits_of.gather(np.arange(count), 200)
        age, size, weight = self.age[commits], self.size[commits], self.weight[commits]
        lately = weight * halved(later, 16)
        self.total = np.bincount(files, weight, count)
        self.recent = np.bincount(files, lately, count)
        self.alone = (np.bincount(files, lately * (size == 1), count) + 0.3) / (self.recent + 1.5)
        self.company = (np.bincount(files, lately * np.log(size), count) + 1) / (self.recent + 1)
        self.rest = np.full(count, 10_000)
        self.rest[files[later == 0]] = age[later == 0]
        ages = np.arange(1, timeline.commit_count + 2)
        self.popularity = [
            np.bincount(files, halved(age, half_life), count) / halved(ages, half_life).sum()
            for half_life in (10, 100, 1000)
        ]

    def family(self, family: int) -> tuple[Array, Array]:
        """The files that change when some other file of this family does, and in what share of commits."""
        if family not in self._families:
            member = self.traits[:, names.FAMILY] == family
            commits = distinct(self.timeline.commits_of.gather(np.flatnonzero(member), 64)[0])[-128:]
            weight = self.weight[commits] * halved(np.arange(len(commits))[::-1], 32)
            files, commit, _ = self.timeline.files_of.gather(commits)
            by_another = np.bincount(commit, member[files])[commit] > member[files]
            files, place = np.unique(files, return_inverse=True)
            self._families[family] = (
                files,
                np.bincount(place, weight[commit] * by_another) / (weight.sum() + 2),
            )
        return self._families[family]
