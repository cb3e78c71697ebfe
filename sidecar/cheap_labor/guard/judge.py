"""Gathers a project's live facts for a change, for listed files or for an edit.

decision.py then flags each file: by the team's rules, or by what history/fragility.py found.
"""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from cheap_labor.base import settings
from cheap_labor.base.errors import UserError
from cheap_labor.evidence import verify
from cheap_labor.guard import waivers
from cheap_labor.guard.codex_patch import PatchMismatch
from cheap_labor.guard.decision import Coverage, Decision, decide
from cheap_labor.project.baseline import Baseline
from cheap_labor.project.change import Change
from cheap_labor.project.evidence import Evidence
from cheap_labor.project.project import Project

_MOST_CHECKED_ON_DISK = 1000
PATIENCE_SECONDS = 12

NewContent = Callable[[], bytes | None]


@dataclass(frozen=True, slots=True)
class ProposedEdit:
    """A file about to change. `result` gives its new content, None if it goes; it is rarely needed."""

    key: str
    result: NewContent | None = None


def judge_change(project: Project, change: Change, keys: Sequence[str] | None = None) -> Decision:
    """Finished work: the whole change, or `keys` with the change as their coverage."""
    keys = list(change.files) if keys is None else keys
    evidence = project.evidence_before(change.baseline)
    coverage = coverage_of(project, change, evidence, keys)
    return decide(keys, evidence, coverage, finished=True, strict=settings.current().strict)


def judge_finally(project: Project, change: Change, keys: Sequence[str] | None = None) -> Decision:
    """Like `judge_change`, but waits for history: a commit, or a finished turn or job, is judged once."""
    project.await_history(PATIENCE_SECONDS, change.baseline)
    return judge_change(project, change, keys)


def coverage_of(project: Project, change: Change, evidence: Evidence, keys: Collection[str]) -> Coverage:
    """The coverage that `change` gives to `keys`, which count as changed even if they aren't yet."""
    earlier = change.earlier if len(keys) == len(change.files) else change.earlier.difference(keys)
    changed = (change.files.keys() | keys) - earlier
    deleted = {
        key for key, status in change.files.items() if status == "deleted" and key not in change.uncommitted
    }
    partners = _partners(evidence, keys)
    gone = _gone(project, evidence, partners - changed) | (partners & deleted)
    return Coverage(changed, gone, earlier, waivers.in_force(project, change.baseline))


def judge_plan(project: Project, keys: Sequence[str]) -> Decision:
    """Files that someone means to change, taken as finished work."""
    return judge_edits(project, [ProposedEdit(key) for key in keys], finished=True)


def judge_edits(project: Project, edits: Sequence[ProposedEdit], *, finished: bool = False) -> Decision:
    """Work in progress, judged on the files that it changes. The current change supplies coverage."""
    baseline = project.baseline()
    evidence = project.evidence(baseline)
    keys = [edit.key for edit in edits]
    partners = _partners(evidence, keys)
    at_stake = [edit for edit in edits if edit.key in partners or evidence.rules.partners(edit.key)]
    # History may suggest any file, and a folder is covered by any in it.
    needs_all = (finished and evidence.advisor) or not partners.isdisjoint(evidence.rules.areas)
    asked = None if needs_all else partners.union(edit.key for edit in at_stake)
    recent, earlier = project.changed_among(baseline, asked)
    restored = _restored(
        project, baseline, [edit for edit in at_stake if edit.key in recent or edit.key in earlier]
    )
    changed = recent.union(keys) - {key for key, to in restored.items() if to == "base"}
    deleted = {key for key in partners & recent if (blobs := baseline.committed.get(key)) and not blobs.head}
    gone = _gone(project, evidence, (partners - changed) | deleted.difference(keys))
    coverage = Coverage(changed, gone, waived=waivers.in_force(project, baseline))
    judged = [key for key in keys if key not in restored]
    return decide(
        judged, evidence, coverage, finished=finished, strict=finished and settings.current().strict
    )


def verified(project: Project, decision: Decision) -> Decision:
    """Runs each recorded evidence command again, and notes on the assessments how that went."""
    observations = {each for assessment in decision.assessments for each in assessment.evidence}
    results = {each: verify.verify(project.require_git(), each) for each in observations}
    for assessment in decision.assessments:
        assessment.verifications = tuple(results[each] for each in assessment.evidence)
    return decision


def _partners(evidence: Evidence, keys: Iterable[str]) -> set[str]:
    partners: set[str] = set()
    return partners.union(*map(evidence.rules.partners, keys))


def _gone(project: Project, evidence: Evidence, keys: set[str]) -> set[str]:
    """Those of `keys` that are neither on disk nor tracked. A sparse checkout hides tracked files."""
    if len(keys) > _MOST_CHECKED_ON_DISK:
        keys = keys - project.tracked()
    root = f"{project.root}/"
    absent = {key for key in keys if not os.access(root + key, os.F_OK, follow_symlinks=False)}
    if absent and not absent.isdisjoint(evidence.rules.areas):
        absent -= evidence.rules.areas_holding(project.tracked())
    if absent:
        absent -= project.tracked()
    return absent


def _restored(
    project: Project, baseline: Baseline, edits: Sequence[ProposedEdit]
) -> dict[str, Literal["base", "head"]]:
    """The edits that put a changed file back as it was at the base, or at HEAD."""
    known = [(edit.key, edit.result) for edit in edits if edit.result]
    if not known or project.git is None or baseline.base is None:
        return {}
    revisions = list(dict.fromkeys([baseline.base, baseline.head]))
    contents = iter(project.git.blobs([f"{revision}:{key}" for key, _ in known for revision in revisions]))
    restored: dict[str, Literal["base", "head"]] = {}
    for key, result in known:
        originals = [_comparable(next(contents)) for _ in revisions]
        try:
            outcome = _comparable(result())
        except (PatchMismatch, UserError, OSError):
            continue
        if outcome in originals:
            restored[key] = "base" if outcome == originals[0] else "head"
    return restored


def _comparable(content: bytes | None) -> bytes | None:
    """`content` with its line ends evened out: git may convert them, and Codex always adds a last one."""
    return content and content.replace(b"\r\n", b"\n").removesuffix(b"\n")
