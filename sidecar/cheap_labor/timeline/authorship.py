"""Whose change it is. One that no running step of ours can have made is the human's."""

import math
import os
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cheap_labor.base import files, paths
from cheap_labor.git import checkouts
from cheap_labor.git.gateway import Git, GitError, find_root
from cheap_labor.timeline.steps import Step
from cheap_labor.timeline.versions import REPOSITORY, PathChange

# Git writes its index right after the files that it restores. An editor's refresh comes later than this.
_INDEX_FOLLOWS_NS = 100_000_000


@dataclass(eq=False)
class OpenStep:
    """A command or a patch that is under way.

    `paths` are the only files that it can change, where that is known. One that `is_confined` runs in the
    sandbox, which can't write in `.git`. `ended` is set as soon as it is known to be over.
    """

    step: Step
    paths: frozenset[str] | None = None
    is_confined: bool = True
    ended: float = math.inf

    def may_have_written(self, path: str) -> bool:
        """Of a file, or of a folder that it may have made."""
        if not paths.relative(self.step.folder, path):
            return False
        if self.paths is not None and not any(paths.relative(path, each) is not None for each in self.paths):
            return False
        seen = files.signature(path)
        # A time in the future comes from another machine's clock, and proves nothing.
        return seen is None or not self.ended < seen.ctime_ns / 1e9 <= time.time()


def by_author(
    changes: list[PathChange], running: Collection[OpenStep]
) -> tuple[list[PathChange], dict[OpenStep, list[PathChange]]]:
    """The human's changes, and each running step's."""
    humans: list[PathChange] = []
    claimed: dict[OpenStep, list[PathChange]] = {}
    # A patch, which names its files, has the better claim. Among commands the newest has.
    ranked = sorted(running, key=lambda each: (each.paths is None, -each.step.number))
    for change in changes:
        owner = next((each for each in ranked if each.may_have_written(change.path)), None)
        if owner:
            claimed.setdefault(owner, []).append(change)
        else:
            humans.append(change)
    for owner, own in claimed.items():
        if owner.is_confined and (by_git := _written_by_git(owner.step, own)):
            humans += [change for change in own if change.path in by_git]
            claimed[owner] = [change for change in own if change.path not in by_git]
    return humans, claimed


def _written_by_git(step: Step, changes: list[PathChange]) -> set[str]:
    """What the human's git checked out or cloned while the step ran."""
    new = {os.path.dirname(change.path) for change in changes if change.after == REPOSITORY}
    clones = {folder for folder in new if folder != str(step.folder) and checkouts.is_clone(folder)}
    found = {change.path for change in changes if not change.before and paths.is_below(change.path, clones)}
    by_folder: dict[str, list[PathChange]] = {}
    for change in changes:
        if not paths.is_below(change.path, new):  # sandboxed code may have made that repository
            by_folder.setdefault(os.path.dirname(change.path), []).append(change)
    by_repository: dict[Path, list[PathChange]] = {}
    for folder, inside in by_folder.items():
        if root := find_root(Path(folder)):
            by_repository.setdefault(root, []).extend(inside)
    for root, inside in by_repository.items():
        with suppress(GitError):
            found |= _checked_out(Git(root), inside, int(step.created * 1e9))
    return found


def _checked_out(git: Git, changes: list[PathChange], began_ns: int) -> set[str]:
    indexed_at = checkouts.index_written_at(git)
    if indexed_at < began_ns:
        return set()
    written = [change.path for change in changes if change.after]
    if checkouts.has_moved_since(git, began_ns):
        gone = [change.path for change in changes if not change.after]
        return checkouts.as_in_the_index(git, written) | checkouts.removed_by_git(git, gone)
    # HEAD stayed, as it does in `git restore`.
    times = {path: seen.ctime_ns for path in written if (seen := files.signature(path))}
    just_before = [path for path in times if 0 <= indexed_at - times[path] < _INDEX_FOLLOWS_NS]
    return checkouts.as_in_the_index(git, just_before) if just_before else set()
