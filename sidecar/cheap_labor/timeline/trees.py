"""Byte-exact trees of a folder, in a git directory of our own. The user's index and refs stay untouched."""

import functools
import os
import stat
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from cheap_labor.base import files, storage
from cheap_labor.base.case_folding import Spelling
from cheap_labor.files import file_list
from cheap_labor.git import private_store
from cheap_labor.git.background import background_pool
from cheap_labor.git.gateway import Git, GitError
from cheap_labor.git.private_store import private_git
from cheap_labor.timeline import repair

LARGEST_FILE = 100 << 20
_SETTLED_NANOSECONDS = 2_000_000_000
_MOST_REMEMBERED = 4
# Git writes "big" files straight into a pack, which is far quicker than a file for each.
_MOST_LOOSE = 300
# Git compares each new object with every other in its pack, so one huge pack costs the square.
_MOST_IN_A_PACK = 10_000
_INTO_ONE_PACK = "'core.bigFileThreshold=0'"
# A backup reaches the disk before the edit that it undoes does. Packs always do.
_DURABLY = "'core.fsync=loose-object,pack'"
# Git allocates a compressor for each file. Without spare heap, glibc returns that memory to the system
# and asks for it again each time, which doubles the time.
_SPARE_HEAP = {"MALLOC_TOP_PAD_": str(1 << 20)}

# Path -> a number that changes with the file; None if the file is too fresh for its times to tell.
Stamps = dict[str, int | None]

_indexed: dict[Path, tuple[files.Signature | None, Stamps]] = {}


@dataclass
class Snapshot:
    """`uncovered` existed but isn't in the tree: it is ignored, too large, unreadable or another repository.

    Git keeps only the executable bit, so `usual_mode` and the exceptions in `modes` hold the rest.
    """

    tree: str
    uncovered: list[str] = field(default_factory=list)
    nested: list[str] = field(default_factory=list)
    too_large: list[str] = field(default_factory=list)
    usual_mode: int = 0o100644
    modes: dict[str, int] = field(default_factory=dict)

    def mode_of(self, path: str, git_mode: str) -> int:
        executable = self.usual_mode | (self.usual_mode & 0o444) >> 2
        return self.modes.get(path) or {"100644": self.usual_mode, "100755": executable}.get(
            git_mode, stat.S_IFLNK
        )


def directory(folder: Path) -> Path:
    return storage.project_state(folder, "checkpoints.git")


def git_of(folder: Path, index: str = "no-index") -> Git:
    """Reading needs no index, and is quicker without one."""
    return private_git(folder, directory(folder), index)


@functools.cache
def lock_of(folder: Path) -> threading.RLock:
    return threading.RLock()


def of_everything(folder: Path, also: Collection[str] = ()) -> Snapshot:
    """All that git doesn't ignore, and `also`."""
    return _in_a_sound_store(folder, lambda: _store_everything(folder, also))


def of_files(folder: Path, paths: Collection[str]) -> Snapshot:
    """Just `paths`, ignored or not. They have been read back, so they are safe to overwrite."""
    return _in_a_sound_store(folder, lambda: _store_files(folder, paths))


def contents(folder: Path, names: Collection[str]) -> list[bytes]:
    """Of stored blobs. Raises `GitError` if one is damaged."""
    found = [blob for blob in git_of(folder).blobs(names) if blob is not None]
    if len(found) < len(names):
        raise GitError(f"A saved file can't be read back from {directory(folder)}.")
    return found


def repair_store(folder: Path) -> None:
    with lock_of(folder):
        repair.repair(git_of(folder), directory(folder))


def _in_a_sound_store(folder: Path, store: Callable[[], Snapshot]) -> Snapshot:
    with lock_of(folder):
        repair.check_if_in_doubt(git_of(folder), directory(folder))
        try:
            return store()
        except (GitError, IsADirectoryError):
            repair_store(folder)
            return store()


def _store_everything(folder: Path, also: Collection[str]) -> Snapshot:
    git = git_of(folder, "index")
    # Only the sidecar writes here, under its lock. So a lock file was left by a killed git.
    (directory(folder) / "index.lock").unlink(missing_ok=True)
    ignored = background_pool.submit(file_list.ignored_paths, folder)
    snapshot = Snapshot("")
    wanted = _storable(folder, _listed(folder, also, snapshot), snapshot)
    indexed = _take_indexed(folder)
    if dropped := indexed.keys() - wanted.keys():
        private_store.drop_from_index(git, dropped)
    changed = [path for path, stamp in wanted.items() if not stamp or indexed.get(path) != stamp]
    snapshot.tree = _write_tree(git, changed)
    _indexed[folder] = files.signature(directory(folder) / "index"), wanted
    snapshot.uncovered += [*set(ignored.result()).difference(wanted), *snapshot.nested, *snapshot.too_large]
    return snapshot


def _store_files(folder: Path, paths: Collection[str]) -> Snapshot:
    for name in ("files-index", "files-index.lock"):
        (directory(folder) / name).unlink(missing_ok=True)
    snapshot = Snapshot("")
    stored = _storable(folder, paths, snapshot)
    snapshot.tree = _write_tree(git_of(folder, "files-index"), stored, _DURABLY)
    snapshot.uncovered += snapshot.too_large
    contents(folder, [f"{snapshot.tree}:{path}" for path in stored])
    return snapshot


def _listed(folder: Path, also: Collection[str], snapshot: Snapshot) -> Iterator[str]:
    unlisted = set(also)
    for part in file_list.in_parts(folder):
        snapshot.nested += part.nested
        unlisted.difference_update(part.files if also else ())
        yield from part.files
    yield from sorted(unlisted)


def _take_indexed(folder: Path) -> Stamps:
    """What our index holds. It is forgotten until the next snapshot succeeds."""
    index = directory(folder) / "index"
    seen, stamps = _indexed.pop(folder, (None, {}))
    for unused in list(_indexed)[:-_MOST_REMEMBERED]:
        _indexed.pop(unused, None)
    if seen == files.signature(index):
        return stamps
    try:
        return dict.fromkeys(private_store.indexed_paths(git_of(folder, "index")))
    except GitError:
        index.unlink(missing_ok=True)  # damaged, and only a cache
        return {}


def _storable(folder: Path, paths: Iterable[str], snapshot: Snapshot) -> Stamps:
    real, top = file_list.RealFolders(folder), f"{folder}/"
    settled = time.time_ns() - _SETTLED_NANOSECONDS
    stamps: Stamps = {}
    by_mode: defaultdict[int, list[str]] = defaultdict(list)
    for path in filter(real.hold, map(Spelling(folder).of, paths)):
        try:
            status = os.lstat(top + path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        mode, changed = status.st_mode, status.st_ctime_ns
        if status.st_size > LARGEST_FILE:
            snapshot.too_large.append(path)
        elif stat.S_ISLNK(mode) or (
            stat.S_ISREG(mode) and (mode & stat.S_IROTH or os.access(top + path, os.R_OK))
        ):
            stamps[path] = hash((changed, status.st_size, status.st_ino)) if changed < settled else None
            by_mode[mode].append(path)
        elif not stat.S_ISDIR(mode):
            snapshot.uncovered.append(path)
    plain = [mode for mode in by_mode if not mode & 0o111]
    snapshot.usual_mode = max(plain, key=lambda mode: len(by_mode[mode]), default=snapshot.usual_mode)
    for mode, members in by_mode.items():
        if not stat.S_ISLNK(mode) and mode != snapshot.mode_of("", "100755" if mode & 0o100 else "100644"):
            snapshot.modes |= dict.fromkeys(members, mode)
    return stamps


def _write_tree(git: Git, paths: Collection[str], settings: str = "") -> str:
    env = _SPARE_HEAP | {"GIT_CONFIG_PARAMETERS": _INTO_ONE_PACK if len(paths) > _MOST_LOOSE else settings}
    ordered = sorted(paths)
    for start in range(0, len(ordered) or 1, _MOST_IN_A_PACK):
        private_store.add_to_index(git, ordered[start : start + _MOST_IN_A_PACK], env)
    if len(paths) > _MOST_LOOSE:
        repair.note_packs(directory(git.folder))
    return private_store.write_tree(git, {"GIT_CONFIG_PARAMETERS": settings})
