"""Finding, making and switching branches."""

from typing import NamedTuple

from cheap_labor.git.gateway import Git

_SECONDS = 600.0


class Branch(NamedTuple):
    """`ref` is the full name, which may be a remote's. `worktree` is where it is checked out, if anywhere."""

    ref: str
    commit: str
    worktree: str


def named(git: Git, name: str) -> list[Branch]:
    """The local branch of that name; or else that of each remote that has one."""
    patterns = f"refs/heads/{name}", f"refs/remotes/*/{name}"
    listing = git.text("for-each-ref", "--format=%(refname) %(objectname) %(worktreepath)", *patterns)
    found = []
    for line in listing.splitlines():
        ref, _, rest = line.partition(" ")
        commit, _, worktree = rest.partition(" ")
        if ref.split("/", 3)[-1] == name or ref == patterns[0]:
            found.append(Branch(ref, commit, worktree))
    local = [each for each in found if each.ref == patterns[0]]
    return local or [each for each in found if each.ref.startswith("refs/remotes/")]


def latest_names(git: Git, count: int) -> list[str]:
    """Local and remote branches, the last committed to first."""
    flags = (
        "--sort=-committerdate",
        f"--count={count}",
        "--format=%(if)%(symref)%(then)%(else)%(refname:short)%(end)",
    )
    return git.text("for-each-ref", *flags, "refs/heads", "refs/remotes").split()


def is_valid_name(git: Git, name: str) -> bool:
    if name.startswith(("-", "refs/")) or name in ("HEAD", "@"):
        return False
    ref = f"refs/heads/{name}"
    return git.text("check-ref-format", "--normalize", ref, ok=(0, 1)) == ref


def ref_behind(git: Git, revision: str) -> str | None:
    """The full name of the branch or tag that `revision` is, if it is one."""
    lookup = ("rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options", revision)
    ref = git.text(*lookup, ok=(0, 1))
    return ref if ref.startswith("refs/") else None


def create_at_head(git: Git, name: str) -> None:
    """Makes the branch and moves to it. No file changes, so no hook or filter needs to run."""
    git.run("switch", "--quiet", "--no-track", "--create", name)


def switch(git: Git, name: str, branch: Branch) -> None:
    """As the user would, with their hooks and filters. A remote's branch gets a local one that tracks it."""
    target = [name]
    if branch.ref.startswith("refs/remotes/"):
        target = ["--create", name, "--track", branch.ref]
    careful = ("--quiet", "--no-guess", "--no-overwrite-ignore", "--no-recurse-submodules")
    git.run("switch", *careful, *target, env={"GIT_LITERAL_PATHSPECS": "0"}, trusted=True, timeout=_SECONDS)
