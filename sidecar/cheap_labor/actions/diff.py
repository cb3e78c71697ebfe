"""Shows a chat one page of a diff, and notes which files the chat has then seen."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cheap_labor.base import paths
from cheap_labor.base.errors import UserError
from cheap_labor.base.files import is_settled
from cheap_labor.base.phrases import one_line, shortened
from cheap_labor.diff import pages
from cheap_labor.diff.file_diff import Diff, FileDiff, paths_of
from cheap_labor.files import diffs
from cheap_labor.git import commit_range, log
from cheap_labor.git.background import background_pool
from cheap_labor.git.commit_range import CommitRange
from cheap_labor.git.gateway import Git
from cheap_labor.git.objects import blob_at
from cheap_labor.guard import coverage as coverages
from cheap_labor.guard import judge
from cheap_labor.guard.decision import Coverage, Decision, decide
from cheap_labor.project.baseline import find_baseline
from cheap_labor.project.change import Change
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.output import redact_output
from cheap_labor.review import scope
from cheap_labor.review.seen_files import SeenFiles
from cheap_labor.timeline import compare, listing, own_work
from cheap_labor.timeline.steps import Step
from cheap_labor.timeline.timeline import Timeline

_MOST_COMMITS = 20
_LONGEST_MESSAGE = 2000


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
    timeline: Timeline,
    workdir: Workdir,
    seen: SeenFiles,
    typed: str,
    *,
    since: str | None,
    cached: bool,
    offset: int,
    room: int,
) -> ShownDiff:
    """The diff at or below the path `typed`, from line `offset`, in at most `room` characters.

    `since` is a checkpoint's id or a revision; without it, the diff is against HEAD.
    """
    path = workdir.path(typed, follow=False)
    compared = _compare(timeline, workdir, path, since, cached)
    change = compared.change
    is_known = os.path.lexists(workdir.folder / path) or workdir.key(path) in change.files
    if compared.diff.is_empty and not is_known:
        raise UserError(f"{typed} doesn't exist. Check the path.")
    decision = judge.judge_change(workdir.project, change, compared.keys)
    page, whole = _page(workdir, seen, compared.diff, offset, room)

    before = dict(compared.signatures)
    if cached:  # the index shows a file as it stands only if nothing of it is unstaged
        before |= {key: scope.UNSEEN for key, entry in change.uncommitted.items() if entry.code[1] != "."}
    if offset == 1:
        seen.note_undone(workdir, path, change.files)
    seen.note_diff(workdir, whole, before)
    if page.last < page.total or offset > 1:
        seen.note_not_reached(workdir, set(_keys(workdir, compared.diff.files)).difference(whole))
    return ShownDiff(page, decision)


def show_commits(
    workdir: Workdir, seen: SeenFiles, typed: str, rev: str, *, offset: int, room: int
) -> ShownDiff:
    """Like `show`, for one commit or a range. The guard judges it as a change of its own."""
    project, git = workdir.project, workdir.project.require_git()
    path = workdir.path(typed, follow=False)
    commits = commit_range.resolve(git, rev)
    diff = diffs.of_commits(workdir, commits.old, commits.new, path)
    if diff.is_empty and path and not blob_at(git, commits.new, workdir.key(path)):
        raise UserError(f"{typed} doesn't exist in {rev}. Check the path.")
    if not diff.is_empty:
        diff = Diff(diff.files, _introduction(git, commits) + diff.preamble)
    page, whole = _page(workdir, seen, diff, offset, room)
    seen.note_commits(commits, whole)
    changed = commit_range.changed_keys(git, commits)
    keys, evidence = workdir.keys_below(changed, path), project.evidence()
    absent = coverages.partners_of(evidence.rules, keys).difference(changed)
    coverage = Coverage(set(changed), coverages.gone(project, evidence.rules, absent))
    return ShownDiff(page, decide(keys, evidence, coverage, finished=True))


def _introduction(git: Git, commits: CommitRange) -> str:
    """One commit's message, or the subjects of a range."""
    if commits.is_one_commit:
        (commit,) = log.commits_named(git, [commits.new])
        message = shortened(redact_output(log.message_of(git, commit.id)), _LONGEST_MESSAGE)
        rows = [
            f"{commit.short_id} {commit.day} {commit.author}",
            *(f"    {row}" for row in message.split("\n")),
        ]
    else:
        listed = log.commits_between(git, commits.old, commits.new, _MOST_COMMITS + 1)
        rows = [
            f"{each.short_id} {each.day} {each.author}: {each.subject}" for each in listed[:_MOST_COMMITS]
        ]
        if len(listed) > _MOST_COMMITS:
            rows.append("and earlier commits")
    return "".join(f"{one_line(row)}\n" for row in redact_output("\n".join(rows)).split("\n") if row)


def _page(
    workdir: Workdir, seen: SeenFiles, diff: Diff, offset: int, room: int
) -> tuple[pages.DiffPage, list[str]]:
    """A page, and the keys of the files that it, with the pages just before it, has shown whole."""
    page = pages.page(diff, offset, room)
    unbroken_from = seen.note_page(hash(tuple(diff.files)), page.first, page.last)
    return page, _keys(workdir, pages.files_within(diff, unbroken_from, page.last))


def _keys(workdir: Workdir, files: Sequence[FileDiff]) -> list[str]:
    return [workdir.prefix + each for each in paths_of(files)]


def _compare(timeline: Timeline, workdir: Workdir, path: str, since: str | None, cached: bool) -> _Comparison:
    if not since:
        return _with_commit(workdir, path, None, cached)
    if step := listing.lookup(workdir.folder, since):
        return _with_step(timeline, workdir, path, step)
    git = workdir.project.git
    if git and (commit := git.commit_id(since)):
        return _with_commit(workdir, path, commit, cached)
    raise UserError(f"{since} is neither a checkpoint nor a single revision. A range goes in `rev`.")


def _with_commit(workdir: Workdir, path: str, commit: str | None, cached: bool) -> _Comparison:
    """With no `commit`, with HEAD. Git diffs the files that last differed while it looks again."""
    project, started = workdir.project, time.time_ns()
    guess, early = project.latest_change, None
    if guess and guess.uncommitted and not commit and not cached:
        early = background_pool.submit(diffs.of_tracked, workdir, guess, path, None)
    change = project.change(find_baseline(project.require_git(), commit) if commit else None)
    keys = workdir.keys_below(change.files, path)
    signatures = scope.signatures(project.root, keys)
    # A review is bound to `signatures`, so the early diff serves only if no file was edited meanwhile.
    if early and guess == change and all(is_settled(each, started) for each in signatures.values()):
        diff = early.result()
    else:
        diff = diffs.of_tracked(workdir, change, path, commit, cached=cached)
    if not cached:
        diff = diffs.with_untracked(workdir, change, path, diff)
    return _Comparison(diff, change, keys, signatures)


def _with_step(timeline: Timeline, workdir: Workdir, path: str, step: Step) -> _Comparison:
    project = workdir.project
    change = project.change()
    signatures = scope.signatures(project.root, workdir.keys_below(change.files, path))
    with timeline.opened() as ledger:
        ledger.catch_up(workdir.folder)
        scope_path = str(workdir.folder / path)
        changes = compare.since(ledger, step, workdir.folder)
        changes = [each for each in changes if paths.relative(scope_path, each.path) is not None]
        diff = compare.diff_of(
            ledger.contents, workdir.folder, compare.source_first(workdir, change, changes)
        )
    changed = own_work.names(workdir.folder, changes)
    keys = [key for key in map(workdir.key, changed) if key in change.files or project.git is None]
    return _Comparison(diff, change, keys, signatures)
