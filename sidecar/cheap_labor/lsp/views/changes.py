"""Current Changes: the decision, each file, what is probably missing too, and the review."""

from collections.abc import Sequence
from typing import Any

from cheap_labor.base.phrases import count, printable
from cheap_labor.guard import messages
from cheap_labor.guard.decision import Action, Assessment
from cheap_labor.lsp.snapshot import ProjectView
from cheap_labor.lsp.views import partners, review
from cheap_labor.lsp.views.fragile import evidence_rows
from cheap_labor.lsp.views.rows import (
    ERROR,
    INFO,
    MUTED,
    WARNING,
    Row,
    by_project,
    capped,
    file_row,
    row,
    view,
)
from cheap_labor.project.change import FileStatus

LOOKS: dict[Action, tuple[str, str, str]] = {
    "deny": ("DENY", "error", ERROR),
    "warn": ("WARN", "warning", WARNING),
    "annotate": ("NOTE", "info", INFO),
    "none": ("Nothing flagged", "circle-large-outline", MUTED),
}
# Past these, rows are folded away, so that what follows them stays within reach.
_MOST_UNFOLDED, _MOST_EXPANDED = 12, 4
_MOST_FILES = 5000


def draw(snapshots: Sequence[ProjectView], faults: Sequence[str] = ()) -> dict[str, Any]:
    """`faults` are about the window's folders that have no project."""
    denied = sum(each.action == "deny" for snapshot in snapshots for each in snapshot.decision.assessments)
    has_one_base = len(snapshots) == 1 and snapshots[0].change.baseline.base
    return view(
        by_project([(snapshot.folder.root.name, _rows(snapshot)) for snapshot in snapshots]),
        message=_message(snapshots, faults),
        description=has_one_base and _against(snapshots[0]),
        badge=denied and {"value": denied, "tooltip": f"{count(denied, 'file')} denied"},
    )


def summary(snapshot: ProjectView) -> str:
    findings = snapshot.decision.findings
    if missing := {path for each in findings for path in each.all_missing}:
        return f"{count(len(missing), 'partner')} missing"
    if fragile := sum(each.fragile is not None for each in findings):
        return f"{count(fragile, 'fragile file')} changed"
    return f"{count(len(snapshot.change.files), 'file')} changed"


def _against(snapshot: ProjectView) -> str:
    return f"against {snapshot.change.baseline.label}"


def _message(snapshots: Sequence[ProjectView], faults: Sequence[str]) -> str:
    if not snapshots and not faults:
        return "Open a folder to have its changes checked."
    lines = list(faults)
    for snapshot in snapshots:
        prefix = f"{snapshot.folder.root.name}: " if len(snapshots) > 1 else ""
        lines += [prefix + remark for remark in _remarks(snapshot)]
    return printable("\n".join(lines))


def _remarks(snapshot: ProjectView) -> list[str]:
    decision = snapshot.decision
    lines = [messages.unavailable(decision.unavailable)] if decision.unavailable else []
    if not snapshot.change.files and snapshot.change.baseline.base:
        lines.append(f"No changes {_against(snapshot)}.")
    lines += decision.notes
    history = snapshot.folder.project.history
    if snapshot.is_mining and history and (progress := history.status.progress):
        lines.append(f"{progress:.0%} read so far.")
    return lines


def _rows(snapshot: ProjectView) -> list[Row]:
    if not snapshot.change.files:
        return []
    findings = snapshot.decision.findings
    flagged = {each.path for each in findings}
    plain = [each for each in snapshot.decision.assessments if each.path not in flagged]
    rows = [_decision_row(snapshot)]
    rows += [_file(snapshot, each, n < _MOST_EXPANDED) for n, each in enumerate(findings[:_MOST_UNFOLDED])]
    if rest := findings[_MOST_UNFOLDED:]:
        rows.append(_folded(snapshot, "More flagged files", rest))
    if len(plain) > _MOST_UNFOLDED:
        rows.append(_folded(snapshot, "Other changed files" if findings else "Changed files", plain))
    else:
        rows += [_file(snapshot, each) for each in plain]
    rows += partners.suggested(snapshot)
    return [*rows, review.draw(snapshot.folder, snapshot.review)] if snapshot.review else rows


def _decision_row(snapshot: ProjectView) -> Row:
    decision = snapshot.decision
    label, icon, color = LOOKS[decision.action]
    if decision.unavailable and decision.action in ("none", "annotate"):
        label, icon, color = "Not checked", "question", MUTED
    quiet = "Nothing is recorded against these files, which doesn't make the change safe."
    return row(
        label,
        summary(snapshot),
        key="decision",
        tooltip=messages.text(decision, 1500) or quiet,
        icon=icon,
        color=color,
        target=snapshot.folder.target(),
        click="openChange",
        actions=["openChange", "chooseBase"],
    )


def _folded(snapshot: ProjectView, label: str, assessments: Sequence[Assessment]) -> Row:
    children = capped(assessments, _MOST_FILES, lambda each: _file(snapshot, each))
    return row(label, f"{len(assessments):,}", icon="files", children=children)


def _file(snapshot: ProjectView, assessment: Assessment, may_expand: bool = False) -> Row:
    folder, path = snapshot.folder, assessment.path
    status = snapshot.change.files[path]
    word, icon, color = LOOKS[assessment.action]
    if assessment.action == "none":
        # With a URI, a row gets the Explorer's badges too, which would crowd a flagged file's name out.
        looks = {"uri": folder.uri(path)}
    else:
        looks = {"icon": icon, "color": color, "tooltip": f"{word}: {messages.message(assessment)}"}
    return file_row(
        path,
        assessment.tier,
        None if status == "modified" else status,
        target=folder.target(path=path),
        click="openDiff",
        actions=_actions(assessment, status),
        children=_details(snapshot, assessment, color),
        expanded=may_expand and bool(assessment.all_missing or assessment.waived or assessment.evidence),
        **looks,
    )


def _actions(assessment: Assessment, status: FileStatus) -> list[str]:
    if status == "deleted":
        return ["explain"]
    return ["open", "explain"] if assessment.fragile == "manual" else ["open", "explain", "markFragile"]


def _details(snapshot: ProjectView, assessment: Assessment, color: str) -> list[Row]:
    if assessment.action == "none" and not assessment.waived and not assessment.stale:
        return []
    return [*evidence_rows(snapshot.folder, assessment), *partners.of_file(snapshot, assessment, color)]
