"""Upkeep of a checkpoint store. What is damaged must go, as git never stores what seems to be there."""

import functools
import os
import threading
import time
import zlib
from contextlib import suppress
from pathlib import Path

from cheap_labor.base import files
from cheap_labor.git import private_store
from cheap_labor.git.gateway import Git, GitError

_CLOCK_SLACK = 2_000_000_000


def check_if_in_doubt(git: Git, directory: Path) -> None:
    """Checks the newest objects once in each process, and the whole store if its packs were altered."""
    _check_new_objects_once(directory)
    if _packs_lock(directory).acquire(blocking=False):
        try:
            seen = directory / "objects/packs-seen"
            if _packs(directory) != (seen.read_bytes() if seen.is_file() else b""):
                repair(git, directory)
        finally:
            _packs_lock(directory).release()


def compact(git: Git, directory: Path) -> None:
    """Drops the objects that no checkpoint needs. Snapshots go on meanwhile."""
    with _packs_lock(directory):
        private_store.drop_unreachable(git)
        note_packs(directory)


def note_packs(directory: Path) -> None:
    """After git has written packs, so that any other change to them gives cause for doubt."""
    files.write_atomically(directory / "objects/packs-seen", _packs(directory))


def repair(git: Git, directory: Path) -> None:
    """Reads the whole store. The next snapshot stores every file again."""
    with _packs_lock(directory):
        _drop_index(directory)
        _drop_damaged_objects(directory, since=0)
        for stem in {path.with_suffix("") for path in directory.glob("objects/pack/pack-*")}:
            if not _is_sound(git, stem):
                _salvage(git, stem)
        note_packs(directory)


@functools.cache
def _packs_lock(directory: Path) -> threading.RLock:
    """A pack that git is still writing would pass for a damaged one."""
    return threading.RLock()


@functools.cache
def _check_new_objects_once(directory: Path) -> None:
    """A power cut, which also ends the process, can leave the latest objects empty."""
    marker, began = directory / "objects/checked", time.time_ns() - _CLOCK_SLACK
    _drop_damaged_objects(directory, since=marker.stat().st_mtime_ns if marker.exists() else 0)
    marker.touch()
    os.utime(marker, ns=(began, began))


def _drop_damaged_objects(directory: Path, since: int) -> None:
    for path in directory.glob("objects/??/*"):
        try:
            if path.stat().st_ctime_ns >= since:
                zlib.decompress(path.read_bytes())
        except (zlib.error, IsADirectoryError):
            _drop_index(directory)
            files.delete(path)


def _drop_index(directory: Path) -> None:
    """It vouches for objects that may be gone."""
    files.delete(directory / "index")


def _packs(directory: Path) -> bytes:
    found = sorted(directory.glob("objects/pack/pack-*"))
    return "".join(f"{path.name} {files.signature(path)}\n" for path in found).encode()


def _is_sound(git: Git, stem: Path) -> bool:
    try:
        private_store.verify_pack(git, stem.with_suffix(".pack"))
    except GitError:
        return False
    return True


def _salvage(git: Git, stem: Path) -> None:
    """The pack is set aside, and what can still be read from it is kept."""
    aside = stem.parents[2] / f"damaged-{stem.name}-{os.urandom(3).hex()}"
    with suppress(FileNotFoundError):
        stem.with_suffix(".pack").rename(aside)
    files.delete(*stem.parent.glob(f"{stem.name}.*"))
    with suppress(GitError, OSError):
        private_store.unpack_what_is_readable(git, aside)
