"""Shows a chat one page of a diff, and notes which files the chat has then seen."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass

from cheap_labor.base.errors import UserError
from cheap_labor.base.files import is_settled
from cheap_labor.diff import pages
from cheap_labor.diff.file_diff import Diff, paths_of
from cheap_labor.files import diffs
from cheap_labor.git.background import background_pool
from cheap_labor.guard import judge
from cheap_labor.guard.decision import Decision
from cheap_labor.project.baseline import find_baseline
from cheap_labor.project.change import Change
from cheap_labor.project.workdir import Workdir
from cheap_labor.review import scope
from cheap_labor.review.seen_files import SeenFiles
from cheap_labor.timeline import checkpoints, compare
from cheap_labor.timeline.checkpoints import Checkpoint


@dataclass(frozen=True)
class ShownDiff:
    page: pages.DiffPage
    decision: Decision


@dataclass(frozen=True)
class _Comparison:
    """`keys` are the files for the guard to judge. `signatures` were taken before the diff was made."""

    diff: Diff
    change: Change
    keys: list[str]
    signatures: Mapping[str, object]


def show(
    workdir: Workdir, seen: SeenFiles, typed: str, *, since: str | None, cached: bool, offset: int, room: int
) -> ShownDiff:
    """The diff at or below the path `typed`, from line `offset`, in at most `room` characters.

    `since` is a checkpoint's id or a revision; without it, the diff is against HEAD.
    """
    path = workdir.path(typed, follow=False)
    compared = _compare(workdir, path, since, cached)
    change = compared.change
    is_known = os.path.lexists(workdir.folder / path) or workdir.key(path) in change.files
    if compared.diff.is_empty and not is_known:
        raise UserError(f"{typed} doesn't exist. Check the path.")
    decision = judge.judge_change(workdir.project, change, compared.keys)
    page = pages.page(compared.diff, offset, room)

    before = dict(compared.signatures)
    if cached:  # the index shows a file as it stands only if nothing of it is unstaged
        before |= {key: scope.UNSEEN for key, entry in change.uncommitted.items() if entry.code[1] != "."}
    if offset == 1:
        seen.note_undone(workdir, path, change.files)
    seen.note_diff(workdir, [workdir.prefix + each for each in paths_of(page.finished)], before)
    return ShownDiff(page, decision)


def _compare(workdir: Workdir, path: str, since: str | None, cached: bool) -> _Comparison:
    if not since:
        return _with_commit(workdir, path, None, cached)
    if checkpoint := checkpoints.lookup(workdir.folder, since):
        return _with_checkpoint(workdir, path, checkpoint)
    git = workdir.project.git
    if git and (commit := git.commit_id(since)):
        return _with_commit(workdir, path, commit, cached)
    raise UserError(f"{since} is neither a checkpoint nor a single revision. See `checkpoints` and git_log.")


def _with_commit(workdir: Workdir, path: str, commit: str | None, cached: bool) -> _Comparison:
    """With no `commit`, with HEAD. Git makes the diff while the change is read."""
    project, started = workdir.project, time.time_ns()
    early = background_pool.submit(diffs.of_tracked, workdir, path, commit, cached=cached)
    change = project.change(find_baseline(project.require_git(), commit) if commit else None)
    keys = workdir.keys_below(change.files, path)
    signatures = scope.signatures(project.root, keys)
    # A review is bound to `signatures`, so the early diff serves only if no file was edited meanwhile.
    if all(is_settled(each, started) for each in signatures.values()):
        diff = early.result()
    else:
        diff = diffs.of_tracked(workdir, path, commit, cached=cached)
    if not cached:
        diff = diffs.with_untracked(workdir, change, path, diff)
    return _Comparison(diff, change, keys, signatures)


def _with_checkpoint(workdir: Workdir, path: str, checkpoint: Checkpoint) -> _Comparison:
    project = workdir.project
    change = project.change()
    signatures = scope.signatures(project.root, workdir.keys_below(change.files, path))
    changed, diff = compare.changes_since(workdir, checkpoint, path)
    keys = [key for key in map(workdir.key, changed) if key in change.files or project.git is None]
    return _Comparison(diff, change, keys, signatures)
