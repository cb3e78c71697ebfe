"""A git directory of our own for a folder. It stores bytes as they are."""

import functools
from pathlib import Path

from cheap_labor.base import files, state_dirs
from cheap_labor.git.gateway import Git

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
            state_dirs.make_folders()
            for part in ("objects", "refs"):
                (directory / part).mkdir(parents=True, exist_ok=True)
            files.write_atomically(directory / name, content)
    return _gateway(folder, directory, index)


def _holds(path: Path, content: bytes) -> bool:
    try:
        return path.read_bytes() == content
    except FileNotFoundError:
        return False


@functools.lru_cache(maxsize=128)
def _gateway(folder: Path, directory: Path, index: str) -> Git:
    variables = {"GIT_DIR": directory, "GIT_WORK_TREE": folder, "GIT_INDEX_FILE": directory / index}
    return Git(folder, {name: str(place) for name, place in variables.items()})
