"""Grants and withdraws waivers, and tells which of them hold for the current change."""

import time
from dataclasses import replace
from itertools import takewhile

from cheap_labor.base import files
from cheap_labor.base.errors import UserError
from cheap_labor.consent import waiver_store
from cheap_labor.consent.waiver_store import Waiver
from cheap_labor.git import recent_work, refs
from cheap_labor.git.gateway import Git
from cheap_labor.git.objects import blob_at
from cheap_labor.project.baseline import Baseline
from cheap_labor.project.project import Project

_DAY = 86400
# A denied edit hasn't joined the change yet, so its waiver waits this long for it.
_UNUSED_SECONDS = _DAY
_FORGOTTEN_SECONDS = 90 * _DAY


def waive(project: Project, file: str, partner: str, reason: str) -> None:
    """Lets `file` change without `partner`. Only a person may do this, so no model's tool calls it."""
    if not reason.strip():
        raise UserError("A waiver needs a reason. Say why the partner needs no change.")
    baseline = project.baseline()
    known = project.evidence(baseline).rules.partners(file)
    for path in (file, partner):
        if path not in known and not project.path_keys.exists(path):
            raise project.path_keys.no_such_file(path)
    waiver = Waiver(file, partner, reason.strip(), time.time(), _base_blob(project, baseline, file))
    waiver = replace(waiver, branch=_branch(baseline), chosen_base=baseline.chosen, head=baseline.head)
    waiver_store.record(project.root, waiver)
    in_force(project, baseline)
    project.changed.emit()


def withdraw(project: Project, file: str, partner: str) -> None:
    """On every branch, since a waiver may follow its change from one to another."""
    recorded = waiver_store.recorded(project.root)
    given = [each for each in recorded if (each.file, each.partner) == (file, partner)]
    if not given:
        raise UserError(f"No waiver lets {file} change without {partner}. `cheap-labor check` names them.")
    waiver_store.drop(project.root, given)
    project.changed.emit()


def in_force(project: Project, baseline: Baseline) -> dict[str, dict[str, str]]:
    """The reason for each waiver that holds now, by file and then by partner."""
    recorded = waiver_store.recorded(project.root)
    if not recorded:
        return {}
    recent, earlier = project.changed_among(baseline, {waiver.file for waiver in recorded})
    reasons: dict[str, dict[str, str]] = {}
    for stored in recorded:
        is_in_change = stored.file in recent or stored.file in earlier
        holds, waiver = _followed(project, baseline, _with_branch(project, baseline, stored), is_in_change)
        if holds:
            reasons.setdefault(waiver.file, {})[waiver.partner] = waiver.reason
        elif time.time() - max(waiver.granted, waiver.seen) > _FORGOTTEN_SECONDS:
            waiver_store.drop(project.root, [stored])
            continue
        # After a checkout made meanwhile, the file that was read may be another branch's.
        if waiver != stored and project.baseline().head == baseline.head:
            waiver_store.record(project.root, waiver, following=stored)
    return reasons


def _followed(
    project: Project, baseline: Baseline, waiver: Waiver, is_in_change: bool
) -> tuple[bool, Waiver]:
    """Whether the waiver holds, and what to store of it."""
    is_open = waiver.branch == _branch(baseline) and not waiver.ended
    if not is_open and not is_in_change:
        return False, waiver
    if is_in_change:
        content = files.digest(project.root / waiver.file)
        if is_open:
            may_hold = content == waiver.content or not _was_put_aside(project, baseline, waiver)
        else:
            may_hold = _is_same_change(project, baseline, waiver, content)
    else:
        may_hold = not waiver.used and time.time() - waiver.granted <= _UNUSED_SECONDS
    if not may_hold or waiver.base_blob != _base_blob(project, baseline, waiver.file):
        # Another base only hides the change.
        has_ended = is_open and waiver.chosen_base == baseline.chosen
        return False, replace(waiver, ended=waiver.ended or has_ended)
    if not is_in_change:
        return True, waiver
    waiver = replace(waiver, used=True, ended=False, branch=_branch(baseline))
    on_disk = files.signature(project.root / waiver.file)
    now = time.time()
    was_rewritten = on_disk is not None and waiver.seen < on_disk.ctime_ns / 1e9 < now
    if (waiver.content, waiver.head) != (content, baseline.head) or was_rewritten or now - waiver.seen > _DAY:
        waiver = replace(waiver, content=content, head=baseline.head, seen=now)
    return True, waiver


def _is_same_change(project: Project, baseline: Baseline, waiver: Waiver, content: str | None) -> bool:
    """Whether the waived change came back from a stash, or was taken along to a new branch."""
    if not waiver.seen or content != waiver.content:
        return False
    if waiver.branch == _branch(baseline) or waiver.head == baseline.head:
        return True
    return project.git is not None and _descends(project.git, baseline.head, waiver.head)


def _was_put_aside(project: Project, baseline: Baseline, waiver: Waiver) -> bool:
    """Whether, since the waiver last held, its change was stashed, or its branch was reset or made anew.

    Other content is then another change, though nothing may have looked while the file was clean.
    """
    git, since = project.git, max(waiver.granted, waiver.seen)
    if git is None:
        return False
    for stash in recent_work.moves_of(git, "refs/stash"):
        if stash.time < int(since):
            break
        if blob_at(git, stash.commit, waiver.file) != blob_at(git, f"{stash.commit}^", waiver.file):
            return True
    if not baseline.branch:
        return False

    def is_later(move: recent_work.Move) -> bool:
        # A reflog counts whole seconds.
        return move.time > since or (move.time == int(since) and waiver.head not in (None, move.commit))

    if moves := list(takewhile(is_later, recent_work.moves_of(git, f"refs/heads/{baseline.branch}"))):
        return any(move.action in ("reset", "branch") for move in moves)
    return waiver.head not in (None, baseline.head) and not _descends(git, baseline.head, waiver.head)


def _descends(git: Git, commit: str | None, ancestor: str | None) -> bool:
    if not (commit and ancestor and git.commit_id(ancestor)):
        return False
    return refs.merge_base(git, ancestor, commit) == ancestor


def _with_branch(project: Project, baseline: Baseline, waiver: Waiver) -> Waiver:
    """0.2.0 stored no branch. Git's reflog tells which one was checked out when it was granted."""
    if waiver.branch is not None:
        return waiver
    then = recent_work.left_first_after(project.git, waiver.granted) if project.git else None
    return replace(waiver, branch=then or _branch(baseline), chosen_base=baseline.chosen)


def _branch(baseline: Baseline) -> str:
    return baseline.work_branch or baseline.head or ""


def _base_blob(project: Project, baseline: Baseline, file: str) -> str | None:
    if project.git is None or baseline.base is None:
        return None
    return blob_at(project.git, baseline.base, file)
