"""Every commit up to one head, as flat arrays that are cheap to store, cut short and extend."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cheap_labor.git import ancestry
from cheap_labor.git.gateway import Git
from cheap_labor.history import gitlog, labels

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Journal:
    """Commit `n` changed the names numbered `entries[starts[n]:starts[n + 1]]`.

    The journal of a commit on the first-parent line is a prefix of the journal of any later one.
    """

    names: list[str]
    ids: Array
    times: Array
    kinds: Array  # from `labels.commit_kind`
    on_line: Array  # whether the commit is on the first-parent line
    starts: Array
    entries: Array
    statuses: Array
    renames: Array  # commit, old name, new name

    def __len__(self) -> int:
        return len(self.ids)

    def commit_id(self, commit: int) -> str:
        return bytes(self.ids[commit]).hex()

    def short_id(self, commit: int) -> str:
        return self.commit_id(commit)[:10]

    def position(self, commit_id: str) -> int | None:
        alike = np.flatnonzero(self.ids[:, 0] == int(commit_id[:2], 16)).tolist()
        return next((commit for commit in reversed(alike) if self.commit_id(commit) == commit_id), None)

    def changes(self, commit: int) -> dict[str, str]:
        """Git's status letter for each path that the commit changed."""
        span = slice(self.starts[commit], self.starts[commit + 1])
        return {
            self.names[name]: chr(status)
            for name, status in zip(self.entries[span].tolist(), self.statuses[span].tolist(), strict=True)
        }

    def first(self, count: int) -> "Journal":
        end = self.starts[count]
        return replace(
            self,
            ids=self.ids[:count],
            times=self.times[:count],
            kinds=self.kinds[:count],
            on_line=self.on_line[:count],
            starts=self.starts[: count + 1],
            entries=self.entries[:end],
            statuses=self.statuses[:end],
            renames=self.renames[self.renames[:, 0] < count],
        )

    def up_to(self, git: Git, head: str, report: Callable[[float], None] = lambda share: None) -> "Journal":
        """This journal, extended to `head`. It must be a prefix of `head`'s: see `shared_with`."""
        if head == self.head:
            return self
        graph = gitlog.read_graph(git, head, self.head)
        numbers = {os.fsencode(name): number for number, name in enumerate(self.names)}
        times: list[int] = []
        kinds, sizes, entries, renames, statuses = [], [], [], [], bytearray()
        for batch, changes in gitlog.read_changes(git, graph):
            for commit in batch:
                change = changes.get(commit, gitlog.NO_CHANGE)
                entries += [numbers.setdefault(path, len(numbers)) for path in change.paths]
                for old, new in change.renames:
                    renames.append(
                        (len(self) + len(times), numbers.setdefault(old, len(numbers)), numbers[new])
                    )
                statuses += change.statuses
                times.append(change.time)
                kinds.append(labels.commit_kind(change.author, change.subject))
                sizes.append(len(change.paths))
            report(len(times) / len(graph.order))
        ids = self.ids.tobytes() + bytes.fromhex(b"".join(graph.order).decode())
        return Journal(
            names=[os.fsdecode(name) for name in numbers],
            ids=np.frombuffer(ids, np.uint8).reshape(len(self) + len(times), -1),
            times=_joined(self.times, times),
            kinds=_joined(self.kinds, kinds),
            on_line=_joined(self.on_line, [commit in graph.line for commit in graph.order]),
            starts=_joined(self.starts, self.starts[-1] + np.cumsum(sizes)),
            entries=_joined(self.entries, entries),
            statuses=_joined(self.statuses, statuses),
            renames=_joined(self.renames, np.reshape(renames, (-1, 3))),
        )

    def shared_with(self, git: Git, head: str) -> "Journal":
        """The part of this journal that also begins the journal of `head`."""
        recent = np.flatnonzero(self.on_line)[-2000:].tolist()
        positions = {self.commit_id(commit): commit for commit in recent}
        if not positions:
            return EMPTY
        for depth in (20, 5000):  # the quick look nearly always finds it
            for commit in ancestry.first_parent_line(git, head, None, depth):
                if commit.id in positions:
                    return self.first(positions[commit.id] + 1)
        return EMPTY

    @property
    def head(self) -> str | None:
        return self.commit_id(len(self) - 1) if len(self) else None


EMPTY = Journal(
    names=[],
    ids=np.zeros((0, 0), np.uint8),
    times=np.zeros(0, np.int64),
    kinds=np.zeros(0, np.uint8),
    on_line=np.zeros(0, np.bool_),
    starts=np.zeros(1, np.int64),
    entries=np.zeros(0, np.int32),
    statuses=np.zeros(0, np.uint8),
    renames=np.zeros((0, 3), np.int32),
)


def _joined(old: Array, new: Any) -> Array:
    return np.concatenate([old, np.array(new, old.dtype)])
