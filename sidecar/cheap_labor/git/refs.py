"""Branches and other refs, and the files in which git keeps them."""

from collections.abc import Iterable

from cheap_labor.git.gateway import Git


def current_branch(git: Git) -> str:
    """The full name of the ref that HEAD points to. Empty if HEAD is detached."""
    return git.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1))


def targets(git: Git, patterns: Iterable[str]) -> dict[str, str]:
    """Each ref that matches, with what it points to if it is symbolic, or else its upstream, or else ""."""
    listing = git.text("for-each-ref", "--format=%(refname) %(symref)%(upstream)", *patterns)
    found = {}
    for line in listing.splitlines():
        ref, _, target = line.partition(" ")
        found[ref] = target
    return found


def merge_base(git: Git, revision: str, *others: str) -> str:
    """The latest commit that `revision` shares with any of `others`. Empty if there is none."""
    return git.text("merge-base", revision, *others, ok=(0, 1))


def is_merging(git: Git) -> bool:
    return (git.directories[0] / "MERGE_HEAD").exists()


def files_holding(git: Git, refs: Iterable[str]) -> list[str]:
    """The files of which one must change before HEAD, a merge under way or any of `refs` can."""
    own, shared = map(str, git.directories)
    own_names = ("HEAD", "MERGE_HEAD", "reftable/tables.list")
    shared_names = ("config", "packed-refs", "shallow", "reftable/tables.list", *refs)
    return [f"{own}/{name}" for name in own_names] + [f"{shared}/{name}" for name in shared_names]
