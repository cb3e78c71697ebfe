"""One project at one moment: everything that the views and diagnostics are drawn from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from cheap_labor.base.errors import explain
from cheap_labor.evidence.rules import Rules
from cheap_labor.guard.decision import Assessment, Decision, Evidence, describe
from cheap_labor.lsp.folders import Folder
from cheap_labor.project import judging, waiving
from cheap_labor.project.change import Change
from cheap_labor.review import freshness


@dataclass(frozen=True)
class Snapshot:
    """`fragile` holds every flagged file, folder and glob, changed or not."""

    folder: Folder
    change: Change
    decision: Decision
    evidence: Evidence
    fragile: Mapping[str, Assessment] = field(default_factory=dict)
    waivers: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    tracked: frozenset[str] = frozenset()
    review: freshness.Review | None = None


def take(folder: Folder) -> Snapshot:
    """Never fails: a project that can't be read is shown as unavailable, with the cause."""
    try:
        return _read(folder)
    except Exception as error:
        return Snapshot(folder, Change(), Decision([], unavailable=explain(error)), Evidence(Rules()))


def _read(folder: Folder) -> Snapshot:
    project = folder.project
    change = project.change()
    decision = judging.judge_change(project, change)
    evidence = project.evidence(change.baseline)
    flagged = [*evidence.rules.fragile, *(evidence.advisor.fragile if evidence.advisor else ())]
    fragile = {path: describe(path, evidence) for path in flagged}
    if folder.verified[0] == change.baseline.head:
        _note_verifications(folder, [*decision.assessments, *fragile.values()])
    if note := project.watcher.note:
        decision = replace(decision, notes=(*decision.notes, note))
    review = freshness.newest(project, change)
    if review and change.files.keys().isdisjoint(review.receipt.subject.files):
        review = None  # it was of another change
    waivers = waiving.in_force(project, change.baseline)
    return Snapshot(folder, change, decision, evidence, fragile, waivers, project.tracked(), review)


def _note_verifications(folder: Folder, assessments: Iterable[Assessment]) -> None:
    results = folder.verified[1]
    for assessment in assessments:
        if all(each in results for each in assessment.evidence):
            assessment.verifications = tuple(results[each] for each in assessment.evidence)
