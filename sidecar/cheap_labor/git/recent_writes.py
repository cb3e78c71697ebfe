"""Which files the user's git has just written or removed, while something else was writing too.

Git leaves no list of them, so this goes by its traces. Paths are absolute, and moments are in nanoseconds.
"""

import os
from collections.abc import Collection
from pathlib import Path

from cheap_labor.base import files
from cheap_labor.git import checkouts, listings, objects
from cheap_labor.git.gateway import Git
from cheap_labor.git.status import read_status

# A switch, merge, rebase, reset, stash or change of sparse patterns writes at least one of these.
_OWN_TRACES = (
    *("HEAD", "logs/HEAD", "ORIG_HEAD", "MERGE_HEAD", "AUTO_MERGE"),
    *("info/sparse-checkout", "reftable/tables.list"),
)
# Dropping the last stash deletes its log, which shows on the folder.
_STASH_TRACES = ("logs/refs/stash", "logs/refs")
# Git writes its index right after the files that it restores. An editor's refresh comes later than this.
_INDEX_FOLLOWS = 100_000_000
_NEAR_A_TRACE = 2_000_000_000


def stash_changed_at(git: Git) -> int:
    return max(_times(git.directories[1], _STASH_TRACES), default=0)


def head_logged_at(git: Git) -> int:
    """A commit, a switch and the end of a merge all write to HEAD's log."""
    return max(_times(git.directories[0], ["logs/HEAD"]), default=0)


def written_or_removed(git: Git, present: Collection[str], gone: Collection[str], since: int) -> set[str]:
    own, shared = git.directories
    traces = [*_times(own, _OWN_TRACES), *_times(shared, ["reftable/tables.list"]), stash_changed_at(git)]
    moves = [moment for moment in traces if moment >= since]
    indexed_at = max(_times(own, ["index"]), default=0)
    if not moves and indexed_at < since:
        return set()
    top = f"{git.folder}/"
    staged = {top + key: difference for key, difference in listings.staged_differences(git).items()}
    indexed = checkouts.as_in_the_index(git, present)
    found = set()
    if moves:
        found = {path for path in present if path in staged and staged[path].letter == "U"}
        found |= _clean_links(git, present)
    for path, written_at in _stored_beforehand(git, present).items():
        is_checked_out = path in indexed and (bool(moves) or path in staged)
        is_in_step = 0 <= indexed_at - written_at < _INDEX_FOLLOWS or any(
            abs(moment - written_at) < _NEAR_A_TRACE for moment in moves
        )
        # Git holds the empty file in any case.
        if is_checked_out or (is_in_step and (path in indexed or _has_content(path))):
            found.add(path)
    if moves:
        return found | _not_missed(git, gone)
    return found | {path for path in gone if path in staged and staged[path].letter == "D"}


def _stored_beforehand(git: Git, paths: Collection[str]) -> dict[str, int]:
    """The files whose content git had before they were written, each with the moment that it was."""
    top = f"{git.folder}/"
    blobs = objects.work_tree_blobs(git, [path.removeprefix(top) for path in paths])
    known = objects.blob_sizes(git, {blob for blob in blobs.values() if blob})
    found = {}
    for key, blob in blobs.items():
        if blob and blob in known and (seen := files.signature(top + key)):
            # `git add` also touches an object that it finds there already, but not its folder.
            loose = _times(git.directories[1] / "objects", [blob[:2], f"{blob[:2]}/{blob[2:]}"])
            if len(loose) < 2 or min(loose) <= seen.ctime_ns:
                found[top + key] = seen.ctime_ns
    return found


def _clean_links(git: Git, paths: Collection[str]) -> set[str]:
    top = f"{git.folder}/"
    links = {path.removeprefix(top) for path in paths if os.path.islink(path)}
    if not links:
        return set()
    return {top + key for key in links.intersection(listings.tracked_paths(git)) - read_status(git).keys()}


def _not_missed(git: Git, gone: Collection[str]) -> set[str]:
    """Those of the deleted paths that git doesn't miss, though it doesn't ignore them."""
    if not gone:
        return set()
    top = f"{git.folder}/"
    missed = {key for key, entry in read_status(git).items() if entry.code[1] == "D"}
    keys = {path.removeprefix(top) for path in gone} - missed
    return {top + key for key in keys - git.ignored_among(keys)}


def _has_content(path: str) -> bool:
    seen = files.signature(path)
    return seen is not None and seen.size > 0


def _times(folder: Path, names: Collection[str]) -> list[int]:
    return [seen.mtime_ns for name in names if (seen := files.signature(folder / name))]
