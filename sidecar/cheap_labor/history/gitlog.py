"""Reads commits from git, in the order in which they landed on the first-parent line."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from cheap_labor.git import ancestry
from cheap_labor.git.gateway import Git
from cheap_labor.git.listings import tree_files
from cheap_labor.git.log import CommitFiles, files_of_commits

_BATCH = 2500
_READERS = 2

NO_CHANGE = CommitFiles(b"", 0, "", "", b"", [], [])


@dataclass(frozen=True)
class Graph:
    """Commits, oldest first. `line` holds those on the first-parent line."""

    order: list[bytes]
    line: set[bytes]
    unreadable: set[bytes]  # merges, and a shallow clone's oldest commits, which seem to add every file


def shallow_marker(git: Git) -> Path:
    """The file in which a shallow clone lists its oldest commits. Other clones have none."""
    return git.directories[1] / "shallow"


def read_graph(git: Git, head: str, base: str | None = None) -> Graph:
    """The commits that `head` has and `base` lacks. Each branch comes just before its merge."""
    parents = ancestry.parents(git, head, base)
    unreadable = {commit for commit, its in parents.items() if len(its) > 1}
    if shallow_marker(git).exists():
        unreadable.update(shallow_marker(git).read_bytes().split())

    line, commit = set(), head.encode()
    while commit in parents:
        line.add(commit)
        commit = parents[commit][0] if parents[commit] else b""

    order, pending = [], [(head.encode(), False)]
    while pending:
        commit, parents_done = pending.pop()
        if parents_done:
            order.append(commit)
        elif commit in parents:
            pending.append((commit, True))
            pending += [(parent, False) for parent in reversed(parents.pop(commit))]
    return Graph(order, line, unreadable)


def read_changes(git: Git, graph: Graph) -> Iterator[tuple[list[bytes], dict[bytes, CommitFiles]]]:
    """Batches of the graph's commits, in order, each with what its readable commits changed."""
    batches = [graph.order[start : start + _BATCH] for start in range(0, len(graph.order), _BATCH)]
    readable = [[commit for commit in batch if commit not in graph.unreadable] for batch in batches]
    pool = ThreadPoolExecutor(_READERS)
    try:
        read = pool.map(lambda ids: files_of_commits(git, ids), readable)
        for batch, changes in zip(batches, read, strict=True):
            yield batch, {change.id: change for change in changes}
    finally:
        pool.shutdown(cancel_futures=True)


def read_tree(git: Git, revision: str) -> list[str]:
    return [path for path, _, _ in tree_files(git, revision)]
