"""Which of today's files each past commit changed, with renames followed and dead files dropped."""

import itertools
from collections.abc import Collection
from functools import cached_property

import numpy as np

from cheap_labor.history import path_traits
from cheap_labor.history.journal import Array, Journal

# Larger commits reformat, vendor or move things, and say nothing about what belongs together.
LARGEST_COMMIT = 30

# It is made from history, so it can't also be part of it.
ARTIFACT = ".agents/workspace.json"


def distinct(numbers: Array) -> Array:
    """The different values, in order. Several times quicker than `np.unique`; none may be negative."""
    ordered = np.sort(numbers)
    kept: Array = ordered[np.diff(ordered, prepend=-1) > 0]
    return kept


class Lists:
    """Numbered lists of numbers, kept in one array."""

    def __init__(self, owners: Array, values: Array, count: int) -> None:
        """`values[n]` joins the list `owners[n]`, in the order given."""
        # The narrowest type sorts fastest.
        self.values = values[np.argsort(owners.astype(np.min_scalar_type(count)), kind="stable")]
        self.sizes = np.bincount(owners, minlength=count)
        self.ends = np.cumsum(self.sizes)

    def __getitem__(self, owner: int) -> Array:
        return self.values[self.ends[owner] - self.sizes[owner] : self.ends[owner]]

    def gather(self, owners: Array, last: int | None = None) -> tuple[Array, Array, Array]:
        """The values of these lists, each with its place in `owners` and how many follow it in its list."""
        sizes = self.sizes[owners] if last is None else np.minimum(self.sizes[owners], last)
        places = np.repeat(np.arange(len(owners)), sizes)
        later = np.cumsum(sizes)[places] - 1 - np.arange(len(places))
        return self.values[self.ends[owners][places] - 1 - later], places, later


class CommitTable:
    """Files are numbered in the order of `paths`, and commits from the oldest."""

    def __init__(self, paths: list[str], commits: Array, files: Array, length: int) -> None:
        """Commit `commits[n]` changed file `files[n]`."""
        self.paths = paths
        self.length = length
        width = max(len(paths), 1)
        commits, files = np.divmod(distinct(commits.astype(np.int64) * width + files), width)
        self.files_of = Lists(commits, files, length)
        self.commits_of = Lists(files, commits, len(paths))

    @classmethod
    def of(cls, journal: Journal, existing: Collection[str]) -> "CommitTable":
        paths = sorted(path for path in existing if path != ARTIFACT)
        numbers = {path: number for number, path in enumerate(paths)}
        sizes = np.diff(journal.starts)
        commits = np.repeat(np.arange(len(journal)), sizes)
        modest = sizes[commits] <= LARGEST_COMMIT
        commits = commits[modest]
        files = _follow_renames(journal, numbers, commits, journal.entries[modest])
        return cls(paths, commits[files >= 0], files[files >= 0], len(journal))

    def first(self, count: int) -> "CommitTable":
        """The oldest `count` commits, without the files that first changed later."""
        files, commits, _ = self.files_of.gather(np.arange(count))
        kept = self.commits_of.sizes == 0
        kept[files] = True
        paths = list(itertools.compress(self.paths, kept.tolist()))
        earlier = CommitTable(paths, commits, np.cumsum(kept)[files] - 1, count)
        earlier.traits = self.traits[kept]
        return earlier

    @cached_property
    def traits(self) -> Array:
        return path_traits.traits(self.paths)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {path: number for number, path in enumerate(self.paths)}

    @cached_property
    def commit_count(self) -> int:
        """How many commits there are to learn from."""
        return int(np.count_nonzero(self.files_of.sizes))

    def shared(self, first: int, second: int) -> Array:
        """The commits that changed both files, oldest first."""
        fewer, more = sorted((self.commits_of[first], self.commits_of[second]), key=len)
        both: Array = fewer[more.take(more.searchsorted(fewer), mode="clip") == fewer]
        return both


def _follow_renames(journal: Journal, numbers: dict[str, int], commits: Array, entries: Array) -> Array:
    """The file that each entry's name meant at its commit, or -1 if that file is gone."""
    today = [numbers.get(name, -1) for name in journal.names]
    meant = list(today)
    stride = len(journal) + 1
    until = {}
    for commit, old, new in reversed(journal.renames.tolist()):
        until[old * stride + commit] = meant[old] = meant[new]
        if today[old] < 0:
            # A branch that began before the rename goes on using the old name.
            today[old] = meant[new]
    until |= {name * stride + len(journal): file for name, file in enumerate(today)}
    limits, files = np.array(sorted(until.items()), np.int64).reshape(-1, 2).T
    followed: Array = files[np.searchsorted(limits, entries.astype(np.int64) * stride + commits, "right")]
    return followed
