"""The git commands that compare files, or check a patch."""

import os

from cheap_labor.git.gateway import PLAIN_DIFF, Git, GitError
from cheap_labor.git.listings import Difference, differences

_PATCH = (*PLAIN_DIFF, "-p", "-M", "-U3", "--submodule=short")


def of_work_tree(git: Git, commit: str | None, key: str, *, relative_to: str, cached: bool) -> bytes:
    """The tracked files at or below `key`, against `commit`, or against nothing if that is None.

    With `cached`, the index takes the work tree's place.
    """
    args = ["--ignore-submodules=dirty"]
    if relative_to:
        args.append(f"--relative={relative_to}")
    if cached:
        args.append("--cached")
    args += [commit or _empty_tree(git), "--"]
    if key:
        args.append(key)
    return git.run("diff", *_PATCH, *args)


def of_trees(git: Git, old_tree: str, new_tree: str, path: str) -> bytes:
    return git.run("diff-tree", *_PATCH, "-r", old_tree, new_tree, "--", path or ".")


def changed_between_trees(git: Git, old_tree: str, new_tree: str, path: str) -> dict[str, Difference]:
    return differences(git, "diff-tree", old_tree, new_tree, "--", path or ".")


def is_applied(git: Git, patch: bytes, folder: str, *, has_prefix: bool) -> bool:
    """Whether the files below `folder` hold what `patch` makes of them, white space aside."""
    check = ("--reverse", "--check", "--ignore-whitespace")
    try:
        git.run("apply", *check, f"--directory={folder}", "-p1" if has_prefix else "-p0", stdin=patch)
    except GitError:
        return False
    return True


def _empty_tree(git: Git) -> str:
    """Its id depends on the repository's hash function."""
    return git.text("hash-object", "-t", "tree", os.devnull)
