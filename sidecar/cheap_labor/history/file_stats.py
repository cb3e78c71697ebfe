"""What history says about each commit, file and family of files, whatever the change at hand."""

import numpy as np

from cheap_labor.history import path_traits
from cheap_labor.history.commit_table import CommitTable, distinct
from cheap_labor.history.journal import Array


def halved(ages: Array, half_life: float) -> Array:
    """A weight for each age: 1 at age 0, and half as much after each `half_life`."""
    weights: Array = np.exp2(ages * (-1 / half_life))
    return weights


class FileStats:
    """For each file, `total` and `recent` are weighted counts of its commits, `alone` is the share of them
    that changed nothing else, and `popularity` is its share of all commits, over three spans of time.
    """

    def __init__(self, table: CommitTable) -> None:
        self.table = table
        self.traits = table.traits
        self._families: dict[int, tuple[Array, Array]] = {}

        # For each commit. Ages are counted in commits, so a quiet year forgets nothing.
        self.size = table.files_of.sizes
        self.age = np.cumsum(self.size[::-1] > 0)[::-1]
        self.weight = halved(self.age, 3000) * np.minimum(1, 4 / np.maximum(self.size, 1))

        # For each file.
        count = len(table.paths)
        commits, files, later = table.commits_of.gather(np.arange(count), 200)
        age, size, weight = self.age[commits], self.size[commits], self.weight[commits]
        lately = weight * halved(later, 16)
        self.total = np.bincount(files, weight, count)
        self.recent = np.bincount(files, lately, count)
        self.alone = (np.bincount(files, lately * (size == 1), count) + 0.3) / (self.recent + 1.5)
        self.mean_log_commit_size = (np.bincount(files, lately * np.log(size), count) + 1) / (self.recent + 1)
        self.commits_since_change = np.full(count, 10_000)
        self.commits_since_change[files[later == 0]] = age[later == 0]
        ages = np.arange(1, table.commit_count + 2)
        self.popularity = [
            np.bincount(files, halved(age, half_life), count) / halved(ages, half_life).sum()
            for half_life in (10, 100, 1000)
        ]

    def family(self, family: int) -> tuple[Array, Array]:
        """The files that change when some other file of this family does, and in what share of commits."""
        if family not in self._families:
            member = self.traits[:, path_traits.FAMILY] == family
            commits = distinct(self.table.commits_of.gather(np.flatnonzero(member), 64)[0])[-128:]
            weight = self.weight[commits] * halved(np.arange(len(commits))[::-1], 32)
            files, commit, _ = self.table.files_of.gather(commits)
            by_another = np.bincount(commit, member[files])[commit] > member[files]
            files, place = np.unique(files, return_inverse=True)
            self._families[family] = (
                files,
                np.bincount(place, weight[commit] * by_another) / (weight.sum() + 2),
            )
        return self._families[family]
