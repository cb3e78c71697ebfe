"""Revisions that a person picks from or is shown: recent refs, cited commits, and what one commit did."""

from collections.abc import Sequence

from cheap_labor.git.gateway import Git
from cheap_labor.git.listings import Difference, differences


def latest_ref_names(git: Git, count: int) -> list[str]:
    """The short names of branches, remote branches and tags, the last committed to first."""
    flags = ("--sort=-committerdate", f"--count={count}", "--format=%(refname:short)")
    return git.text("for-each-ref", *flags, "refs/heads", "refs/remotes", "refs/tags").splitlines()


def existing_commits(git: Git, ids: Sequence[str]) -> list[str]:
    """The full ids of those that name a commit, newest first. They may be abbreviated."""
    if not ids:
        return []
    return git.paths("log", "-z", "--format=%H", "--no-walk", "--ignore-missing", *ids, "--")


def commit_differences(git: Git, commit: str) -> dict[str, Difference]:
    """From the commit's first parent, or from nothing if it has none."""
    return differences(git, "diff-tree", "--root", "--no-commit-id", "--diff-merges=first-parent", commit)
