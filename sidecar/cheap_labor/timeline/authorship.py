"""Whose change it is. One that no running step of ours can have made is the human's."""

import math
import os
import time
from collections.abc import Collection, Container
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cheap_labor.base import files, paths
from cheap_labor.git import checkouts, recent_writes
from cheap_labor.git.gateway import Git, GitError, find_root
from cheap_labor.timeline.steps import Step
from cheap_labor.timeline.versions import REPOSITORY, PathChange


@dataclass(eq=False)
class OpenStep:
    """A command or a patch that is under way.

    `paths` are the only files that it can change, where that is known. One that `is_confined` runs in the
    sandbox, which can't write in `.git`. `ended` is set as soon as it is known to be over. One that
    `is_left_running` gets only what no other step can have written.
    """

    step: Step
    paths: frozenset[str] | None = None
    is_confined: bool = True
    is_left_running: bool = False
    read_only: Container[str] = ()
    ended: float = math.inf

    def may_have_made(self, change: PathChange) -> bool:
        """A file that is `read_only` to it can still go along with its folder."""
        if self.is_confined and change.after and change.path in self.read_only:
            return False
        return self.may_have_written(change.path)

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
    ranked = sorted(running, key=lambda each: (each.paths is None, each.is_left_running, -each.step.number))
    for change in changes:
        owner = next((each for each in ranked if each.may_have_made(change)), None)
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
    clones = {folder for folder in new if folder != str(step.folder) and _is_from_git(folder, new)}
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
            present = [change.path for change in inside if change.after]
            gone = [change.path for change in inside if not change.after]
            found |= recent_writes.written_or_removed(Git(root), present, gone, int(step.created * 1e9))
    return found


def _is_from_git(folder: str, new_repositories: set[str]) -> bool:
    """A clone, or a submodule or linked worktree of a repository that was there before."""
    around = (above for above in Path(folder).parents if str(above) not in new_repositories)
    return checkouts.is_clone(folder) or any(
        folder in checkouts.registered_work_trees(above) for above in around if (above / ".git").is_dir()
    )
