"""Reads commits from git, in the order in which they landed on the first-parent line."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cheap_labor.git.gateway import Git, GitError
from cheap_labor.git.listings import tree_files
from cheap_labor.history import labels

PATIENCE = 1800.0

_BATCH = 2500
_READERS = 2
_LOG = (
    *("log", "--no-walk=unsorted", "--stdin", "-z", "--root", "--name-status", "-l1000", "--encoding=UTF-8"),
    *("--no-ext-diff", "--no-textconv", "--format=%H %ct %an%n%s"),
)


class FileChange(NamedTuple):
    """What one commit did. `statuses` has git's letter for each of `paths`."""

    time: int
    kind: int
    statuses: bytes
    paths: list[bytes]
    renames: list[tuple[bytes, bytes]]


NO_CHANGE = FileChange(0, 0, b"", [], [])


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
    listing = git.run("rev-list", "--parents", head, *([f"^{base}"] if base else []), "--", timeout=PATIENCE)
    parents = {ids[0]: ids[1:] for ids in map(bytes.split, listing.splitlines())}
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


def read_changes(git: Git, graph: Graph) -> Iterator[tuple[list[bytes], dict[bytes, FileChange]]]:
    """Batches of the graph's commits, in order, each with what its readable commits changed."""
    batches = [graph.order[start : start + _BATCH] for start in range(0, len(graph.order), _BATCH)]
    readable = [[commit for commit in batch if commit not in graph.unreadable] for batch in batches]
    pool = ThreadPoolExecutor(_READERS)
    try:
        yield from zip(batches, map(_parse, pool.map(lambda ids: _log(git, ids), readable)), strict=True)
    finally:
        pool.shutdown(cancel_futures=True)


def read_tree(git: Git, revision: str) -> list[str]:
    return [path for path, _, _ in tree_files(git, revision)]


def _log(git: Git, commits: Sequence[bytes]) -> bytes:
    if not commits:
        return b""
    request = b"\n".join(commits) + b"\n"
    try:
        return git.run(*_LOG, "-M50%", stdin=request, timeout=PATIENCE)
    except GitError:
        # A partial clone lacks old contents. Exact renames can be seen without them.
        return git.run(*_LOG, "-M100%", stdin=request, timeout=PATIENCE)


def _parse(output: bytes) -> dict[bytes, FileChange]:
    changes = {}
    fields = iter(output.split(b"\0"))
    field = next(fields)
    while field:
        header, _, subject = field.partition(b"\n")
        commit, time, author = header.split(b" ", 2)
        statuses, paths, renames = bytearray(), [], []
        field = next(fields, b"").lstrip(b"\n")
        while 0 < len(field) <= len("R100"):
            path = next(fields)
            if field.startswith(b"R"):
                old, path = path, next(fields)
                renames.append((old, path))
            statuses.append(field[0])
            paths.append(path)
            field = next(fields)
        kind = labels.commit_kind(author.decode(errors="replace"), subject.decode(errors="replace"))
        changes[commit] = FileChange(int(time or 0), kind, bytes(statuses), paths, renames)
    return changes
