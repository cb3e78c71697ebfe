"""One commit, `A..B` or `A...B`, as the two commits whose diff it stands for."""

from dataclasses import dataclass

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import listed
from cheap_labor.git import branches, refs
from cheap_labor.git.diffs import empty_tree
from cheap_labor.git.gateway import Git
from cheap_labor.git.listings import tree_differences


@dataclass(frozen=True)
class CommitRange:
    """`old` is None for a first commit. `ref` is the branch or tag at the range's end, which may move on."""

    label: str
    old: str | None
    new: str
    ref: str | None = None

    @property
    def is_one_commit(self) -> bool:
        return ".." not in self.label


def resolve(git: Git, typed: str) -> CommitRange:
    """As `git diff` reads it. One commit is compared with its first parent."""
    typed = typed.strip()
    start, dots, end = typed.partition("..." if "..." in typed else "..")
    if not dots:
        commit = _commit(git, typed)
        return CommitRange(typed, git.commit_id(f"{commit}^"), commit)
    old, new = _commit(git, start or "HEAD"), _commit(git, end or "HEAD")
    if dots == "...":
        old = refs.merge_base(git, old, new)
    if not old:
        raise UserError(f"The two ends of {typed} share no history. Compare them with two dots.")
    return CommitRange(typed, old, new, branches.ref_behind(git, end or "HEAD"))


def changed_keys(git: Git, commits: CommitRange) -> list[str]:
    """A rename is two files."""
    return list(tree_differences(git, commits.old or empty_tree(git), commits.new))


def _commit(git: Git, revision: str) -> str:
    if commit := git.commit_id(revision):
        return commit
    known = listed(branches.latest_names(git, 12), 12) or "none"
    raise UserError(f"{revision} is no commit here. The latest branches: {known}.")
