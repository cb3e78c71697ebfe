"""Git's `-z` listings of trees, of the index and of differences, as values."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cheap_labor.git.gateway import Git, split_paths

_NO_MODE = "000000"
_SUBMODULE = "160000"


class Difference(NamedTuple):
    """A blob is None where the file doesn't exist."""

    old_blob: str | None
    new_blob: str | None
    new_mode: str
    letter: str


def blob_id(mode: str, blob: str) -> str | None:
    return None if mode == _NO_MODE else blob


def differences(
    git: Git, command: str, *args: str, env: Mapping[str, str] | None = None
) -> dict[str, Difference]:
    """Each file that `diff` or `diff-tree` finds changed, if only in its mode. A rename is two files."""
    fields = iter(
        split_paths(git.run(command, "-r", "-z", "--raw", "--no-abbrev", "--no-renames", *args, env=env))
    )
    found = {}
    for summary, path in zip(fields, fields, strict=True):
        old_mode, new_mode, old_blob, new_blob, letter = summary[1:].split(" ")
        found[path] = Difference(blob_id(old_mode, old_blob), blob_id(new_mode, new_blob), new_mode, letter)
    return found


def tree_files(git: Git, tree: str) -> Iterator[tuple[str, str, str]]:
    """The path, mode and blob of each file. Submodules aren't files."""
    for entry in git.paths("ls-tree", "-r", "-z", tree):
        about, _, path = entry.partition("\t")
        if not about.startswith(_SUBMODULE):
            yield path, about[:6], about[12:]


def index_paths(git: Git) -> tuple[list[str], list[str]]:
    """The index's files, and its submodules. One in a merge conflict is listed for each side."""
    entries = git.paths("ls-files", "-z", "--stage")
    return (
        [entry.partition("\t")[2] for entry in entries if not entry.startswith(_SUBMODULE)],
        [entry.partition("\t")[2] for entry in entries if entry.startswith(_SUBMODULE)],
    )
