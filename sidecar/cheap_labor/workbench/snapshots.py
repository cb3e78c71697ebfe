"""Byte-exact trees of a folder, in a git directory of our own. The user's index and refs stay untouched."""

import functools
import os
import stat
import threading
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from cheap_labor.base import storage
from cheap_labor.base.git import Git, GitError, join_paths
from cheap_labor.workbench import listing

LARGEST_FILE = 100 << 20
_SECONDS = 600.0


@dataclass
class Snapshot:
    """`uncovered` existed but isn't in the tree: it is ignored, too large, unreadable or another repository.

    `modes` holds the permissions that git can't: all but 644 and 755.
    """

    tree: str
    uncovered: list[str] = field(default_factory=list)
    nested: list[str] = field(default_factory=list)
    too_large: list[str] = field(default_factory=list)
    modes: dict[str, int] = field(default_factory=dict)


def directory(folder: Path) -> Path:
    return storage.project_state(folder, "checkpoints.git")


def git_of(folder: Path, index: str = "index") -> Git:
    return listing.private_git(folder, directory(folder), index)


@functools.cache
def lock_of(folder: Path) -> threading.RLock:
    return threading.RLock()


def of_everything(folder: Path, also: Collection[str] = ()) -> Snapshot:
    """All that git doesn't ignore, and `also`."""
    with lock_of(folder):
        git = git_of(folder)
        # Only the sidecar writes here, under this lock. So a lock file was left by a killed git.
        (directory(folder) / "index.lock").unlink(missing_ok=True)
        ignored = listing.beside.submit(listing.ignored_paths, folder)
        found = listing.list_files(folder)
        snapshot = Snapshot("", nested=found.nested)
        wanted = _storable(folder, dict.fromkeys([*found.files, *also]), snapshot)
        if dropped := set(_indexed(folder)).difference(wanted):
            git.run("update-index", "-z", "--force-remove", "--stdin", stdin=join_paths(dropped))
        snapshot.tree = _write_tree(git, wanted)
        snapshot.uncovered += [*set(ignored.result()).difference(also), *snapshot.nested, *snapshot.too_large]
        return snapshot


def of_files(folder: Path, paths: Collection[str]) -> Snapshot:
    """Just `paths`, ignored or not."""
    with lock_of(folder):
        git = git_of(folder, "files-index")
        for name in ("files-index", "files-index.lock"):
            (directory(folder) / name).unlink(missing_ok=True)
        snapshot = Snapshot("")
        snapshot.tree = _write_tree(git, _storable(folder, paths, snapshot))
        snapshot.uncovered += snapshot.too_large
        return snapshot


def _indexed(folder: Path) -> list[str]:
    try:
        return git_of(folder).paths("ls-files", "-z")
    except GitError:
        (directory(folder) / "index").unlink(missing_ok=True)  # damaged, and only a cache
        return []


def _storable(folder: Path, paths: Collection[str], snapshot: Snapshot) -> list[str]:
    real, top = listing.RealFolders(folder), f"{folder}/"
    storable = []
    for path in filter(real.hold, paths):
        try:
            status = os.lstat(top + path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        mode = status.st_mode
        if mode in (0o100644, 0o100755) and status.st_size <= LARGEST_FILE:
            storable.append(path)
        elif status.st_size > LARGEST_FILE:
            snapshot.too_large.append(path)
        elif stat.S_ISLNK(mode):
            storable.append(path)
        elif stat.S_ISREG(mode) and os.access(top + path, os.R_OK):
            storable.append(path)
            snapshot.modes[path] = mode
        elif not stat.S_ISDIR(mode):
            snapshot.uncovered.append(path)
    return storable


def _write_tree(git: Git, paths: list[str]) -> str:
    git.run(
        "update-index",
        "-z",
        "--add",
        "--remove",
        "--replace",
        "--stdin",
        stdin=join_paths(paths),
        timeout=_SECONDS,
    )
    return git.text("write-tree")
