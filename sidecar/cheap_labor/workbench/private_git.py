"""A git directory of our own for a folder. It stores bytes as they are."""

import functools
import os
import time
import zlib
from pathlib import Path

from cheap_labor.base import files, places
from cheap_labor.base.git import Git

_CLOCK_SLACK = 2_000_000_000
_CONFIG = b"""[core]
repositoryformatversion = 0
filemode = true
symlinks = true
autocrlf = false
protectNTFS = false
compression = 1
splitIndex = false
sparseCheckout = false
"""
_BYTE_FOR_BYTE = b"* -text -eol -filter -ident -working-tree-encoding !diff\n"
_FILES = {"config": _CONFIG, "info/attributes": _BYTE_FOR_BYTE, "HEAD": b"ref: refs/heads/none\n"}


def private_git(folder: Path, directory: Path, index: str = "index") -> Git:
    """Git with `folder` as its work tree and `directory` as its own, which is made or mended if need be."""
    for name, content in _FILES.items():
        if not _holds(directory / name, content):
            places.make_folders()
            for part in ("objects", "refs"):
                (directory / part).mkdir(parents=True, exist_ok=True)
            files.write_atomically(directory / name, content)
    return _gateway(folder, directory, index)


@functools.cache
def drop_damaged_objects(directory: Path) -> None:
    """Once in a process. A power cut can leave an object empty, and git never stores one that seems there."""
    marker, began = directory / "objects/checked", time.time_ns()
    checked = marker.stat().st_mtime_ns if marker.exists() else 0
    for path in directory.glob("objects/??/*"):
        if path.stat().st_ctime_ns >= checked:
            try:
                zlib.decompress(path.read_bytes())
            except zlib.error:
                (directory / "index").unlink(missing_ok=True)  # it would vouch for the object
                path.unlink()
    marker.touch()
    os.utime(marker, ns=(began - _CLOCK_SLACK, began - _CLOCK_SLACK))


def _holds(path: Path, content: bytes) -> bool:
    try:
        return path.read_bytes() == content
    except FileNotFoundError:
        return False


@functools.lru_cache(maxsize=128)
def _gateway(folder: Path, directory: Path, index: str) -> Git:
    variables = {"GIT_DIR": directory, "GIT_WORK_TREE": folder, "GIT_INDEX_FILE": directory / index}
    return Git(folder, {name: str(place) for name, place in variables.items()})
