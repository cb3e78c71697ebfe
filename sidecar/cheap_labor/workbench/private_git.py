"""A git directory of our own for a folder. It stores bytes as they are."""

import functools
from pathlib import Path

from cheap_labor.base import files, places
from cheap_labor.base.git import Git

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


def private_git(folder: Path, directory: Path, index: str = "index") -> Git:
    """Git with `folder` as its work tree and `directory` as its own, which is made if need be."""
    if not (directory / "HEAD").exists():
        places.make_folders()
        for name in ("objects", "refs"):
            (directory / name).mkdir(parents=True, exist_ok=True)
        files.write_atomically(directory / "config", _CONFIG)
        files.write_atomically(directory / "info/attributes", _BYTE_FOR_BYTE)
        files.write_atomically(directory / "HEAD", b"ref: refs/heads/none\n")
    return _gateway(folder, directory, index)


@functools.lru_cache(maxsize=128)
def _gateway(folder: Path, directory: Path, index: str) -> Git:
    variables = {"GIT_DIR": directory, "GIT_WORK_TREE": folder, "GIT_INDEX_FILE": directory / index}
    return Git(folder, {name: str(place) for name, place in variables.items()})
