"""Where the current change starts, and what the commits since then changed."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from cheap_labor.base import files
from cheap_labor.base.errors import UserError
from cheap_labor.git.gateway import Git
from cheap_labor.git.listings import Difference, differences

# On a long branch, only this much of the past can cover today's work.
RECENT_COMMITS = 20
RECENT_DAYS = 14

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


class Committed(NamedTuple):
    """A file's blob at the base, and at HEAD. None where it doesn't exist."""

    base: str | None
    head: str | None


@dataclass(frozen=True, eq=False)
class Baseline:
    """`earlier` holds the committed files that only the old commits of a long branch changed."""

    head: str | None = None
    branch: str | None = None
    base: str | None = None
    label: str = "no commits"
    committed: dict[str, Committed] = field(default_factory=dict)
    earlier: frozenset[str] = frozenset()
    refs: tuple[str, ...] = ()


class BaselineCache:
    """Asks git again only when a file that the answer rests on has changed."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._cached: tuple[object, Baseline] | None = None

    def current(self, chosen: str | None) -> Baseline:
        refs = self._cached[1].refs if self._cached else ()
        seen = self._signatures(refs)
        if self._cached and self._cached[0] == (chosen, seen):
            return self._cached[1]
        settled = all(map(files.is_settled, seen))
        baseline = find_baseline(self._git, chosen)
        # Only refs that were looked at beforehand vouch for the answer. The next call looks at the new ones.
        self._cached = ((chosen, seen) if settled and baseline.refs == refs else None, baseline)
        return baseline

    def _signatures(self, refs: tuple[str, ...]) -> list[files.Signature | None]:
        own, shared = map(str, self._git.directories)
        names = ("config", "packed-refs", "shallow", "reftable/tables.list", *refs)
        watched = [f"{own}/{name}" for name in ("HEAD", "MERGE_HEAD", "reftable/tables.list")]
        watched += [f"{shared}/{name}" for name in names]
        return list(map(files.signature, watched))


def find_baseline(git: Git, chosen: str | None) -> Baseline:
    """With `chosen`, the base is the merge base with that revision, and every commit since counts."""
    branch_ref = git.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
    branch = branch_ref.removeprefix("refs/heads/") or None
    head = git.commit_id("HEAD")
    if head is None and not chosen:
        return Baseline(branch=branch, refs=(branch_ref,))
    rivals, watched = _chosen_refs(git, chosen) if chosen else _default_refs(git, branch_ref)
    base = git.text("merge-base", head, *rivals, ok=(0, 1)) if head and rivals else ""
    if base and (git.directories[0] / "MERGE_HEAD").exists():
        # What a merge under way brings in from the default branch is other people's work.
        merged = git.text("merge-base", "MERGE_HEAD", *rivals, ok=(0, 1))
        base = merged if merged and git.text("merge-base", base, merged, ok=(0, 1)) == base else base
    if chosen and not base:
        raise UserError(f"HEAD and {chosen} share no commit here. In a shallow clone, fetch more history.")
    label = chosen or (rivals[0].split("/", 2)[-1] if base else "HEAD")
    base = base or head or ""
    committed = changed_between(git, base, head) if head and base != head else {}
    earlier = _earlier(git, base, committed) if committed and not chosen else frozenset()
    return Baseline(
        head, branch, base, label, committed, earlier, tuple(filter(None, [branch_ref, *watched]))
    )


def changed_between(git: Git, old: str, new: str) -> dict[str, Committed]:
    return changed_contents(differences(git, "diff-tree", old, new))


def changed_contents(found: dict[str, Difference]) -> dict[str, Committed]:
    """A change of mode alone is none."""
    return {path: Committed(old, new) for path, (old, new, *_) in found.items() if old != new}


def _chosen_refs(git: Git, chosen: str) -> tuple[list[str], list[str]]:
    commit = git.commit_id(chosen)
    if commit is None:
        raise UserError(f"{chosen} names no single commit here. Give one branch, tag or commit, or fetch it.")
    return [commit], [f"refs/{kind}/{chosen}" for kind in ("heads", "tags", "remotes")]


def _default_refs(git: Git, branch_ref: str) -> tuple[list[str], list[str]]:
    """The refs to take the merge base with, and every ref whose change could alter that."""
    usual = [f"refs/{kind}/{name}" for name in _USUAL_DEFAULTS for kind in ("heads", "remotes/origin")]
    listing = git.text(
        "for-each-ref",
        "--format=%(refname) %(symref)%(upstream)",
        *filter(None, [branch_ref, "refs/remotes/*/HEAD", *usual]),
    )
    targets = dict(line.partition(" ")[::2] for line in listing.splitlines())
    remote_heads = sorted(
        (ref for ref in targets if ref.endswith("/HEAD")), key=lambda ref: "/origin/" not in ref
    )
    default = targets[remote_heads[0]] if remote_heads else next((ref for ref in usual if ref in targets), "")
    name = default.split("/", 3 if default.startswith("refs/remotes/") else 2)[-1]
    local = f"refs/heads/{name}"
    if not default or local == branch_ref:
        candidates = [targets.get(branch_ref, "")]
    else:
        candidates = [local, default, f"refs/remotes/origin/{name}", targets.get(local, "")]
    candidates = list(filter(None, dict.fromkeys(candidates)))
    rivals = [ref for ref in candidates if ref in targets or git.commit_id(ref)]
    return rivals, [*usual, *candidates, *remote_heads, "refs/remotes/origin/HEAD"]


def _earlier(git: Git, base: str, committed: dict[str, Committed]) -> frozenset[str]:
    walk = (
        "rev-list",
        "--first-parent",
        "--timestamp",
        f"--max-count={RECENT_COMMITS + 1}",
        "HEAD",
        f"^{base}",
    )
    commits = [line.split() for line in os.fsdecode(git.run(*walk)).splitlines()]
    for number, (made, commit) in enumerate(commits):
        if number == RECENT_COMMITS or int(commits[0][0]) - int(made) > RECENT_DAYS * 86400:
            return frozenset(committed.keys() - changed_between(git, commit, commits[0][1]).keys())
    return frozenset()
