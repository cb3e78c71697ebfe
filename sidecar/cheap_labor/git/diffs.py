"""The git commands that compare files, or check a patch."""

import os
from collections.abc import Sequence

from cheap_labor.base.errors import UserError
from cheap_labor.git.gateway import PLAIN_DIFF, Git, GitError
from cheap_labor.git.process import OutputTooLarge

LARGEST_PATCH = 8 << 20

_PATCH = (*PLAIN_DIFF, "-p", "-M", "-U3", "--submodule=short")


class DiffTooLarge(UserError):
    """The diff is larger than anything that reads one would take."""


def of_work_tree(
    git: Git,
    commit: str | None,
    keys: Sequence[str],
    left_out: Sequence[str],
    *,
    relative_to: str,
    cached: bool,
) -> bytes:
    """The tracked files at or below `keys`, against `commit`, or against nothing if that is None.

    With `cached`, the index takes the work tree's place.
    """
    args = ["--ignore-submodules=dirty"]
    if relative_to:
        args.append(f"--relative={relative_to}")
    if cached:
        args.append("--cached")
    return _patch(git, "diff", [*args, commit or empty_tree(git)], keys, left_out)


def of_commits(git: Git, old: str | None, new: str, key: str, *, relative_to: str) -> bytes:
    args = ["-r", old or empty_tree(git), new]
    if relative_to:
        args.append(f"--relative={relative_to}")
    return _patch(git, "diff-tree", args, [key])


def is_applied(git: Git, patch: bytes, folder: str, *, has_prefix: bool) -> bool:
    """Whether the files below `folder` hold what `patch` makes of them, white space aside."""
    check = ("--reverse", "--check", "--ignore-whitespace")
    try:
        git.run("apply", *check, f"--directory={folder}", "-p1" if has_prefix else "-p0", stdin=patch)
    except GitError:
        return False
    return True


def empty_tree(git: Git) -> str:
    """Its id depends on the repository's hash function."""
    return git.text("hash-object", "-t", "tree", os.devnull)


def _patch(
    git: Git, command: str, args: list[str], paths: Sequence[str], left_out: Sequence[str] = ()
) -> bytes:
    pathspecs = [f":(literal){path or '.'}" for path in paths]
    pathspecs += [f":(exclude,literal){path}" for path in left_out]
    with_magic = {"GIT_LITERAL_PATHSPECS": "0"}
    try:
        return git.run(command, *_PATCH, *args, "--", *pathspecs, env=with_magic, largest=LARGEST_PATCH)
    except OutputTooLarge as error:
        raise DiffTooLarge(
            f"The diff is over {LARGEST_PATCH >> 20} MB. Ask for one folder or file at a time, with `path`."
        ) from error
