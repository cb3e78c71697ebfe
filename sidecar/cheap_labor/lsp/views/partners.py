"""In Current Changes: a file's partners, and what the change probably also needs."""

from collections.abc import Iterator
from posixpath import basename
from typing import NamedTuple

from cheap_labor.guard import messages
from cheap_labor.guard.decision import Assessment
from cheap_labor.history.advice import Suggestion
from cheap_labor.lsp.folders import Folder
from cheap_labor.lsp.project_view import ProjectView
from cheap_labor.lsp.views.rows import GOOD, Row, aside, file_row, joined, row, with_rest

_MOST_PARTNERS = 30


class _Entry(NamedTuple):
    partner: str
    state: str
    fields: Row
    reason: str = ""


def of_file(project_view: ProjectView, assessment: Assessment, color: str) -> list[Row]:
    """`color` is for those that are missing."""

    def draw(entry: _Entry) -> list[Row]:
        partner, state, own_fields, reason = entry
        leads: Row = {
            "target": project_view.folder.target(path=assessment.path, partner=partner),
            "click": "open",
        }
        if partner in project_view.evidence.rules.areas:
            first = row(partner, joined(state, "any file in it"), **leads | own_fields)
        else:
            first = file_row(partner, state, **leads | own_fields)
        return [first, *aside(reason, depth=2, key=f"why {partner}", **leads)] if reason else [first]

    return with_rest(list(_entries(project_view, assessment, color)), _MOST_PARTNERS, draw)


def suggested(project_view: ProjectView) -> list[Row]:
    advice = project_view.decision.advice()
    children = [line for each in advice for line in _suggestion(project_view.folder, each)]
    if not children:
        return []
    return [row("Likeliest partners", "only advice", icon="lightbulb", children=children, expanded=True)]


def _entries(project_view: ProjectView, assessment: Assessment, color: str) -> Iterator[_Entry]:
    missing = {"icon": "circle-large-outline", "color": color, "actions": ["waive"]}
    for partner in assessment.missing:
        yield _Entry(partner, "missing", missing)
    for each in assessment.mined:
        fields = {**missing, "actions": ["waive", "keepPair"], "tooltip": messages.suggestion_line(each)}
        yield _Entry(each.path, "probably missing", fields, _because(each))
    reasons = project_view.waivers.get(assessment.path, {})
    for partner in assessment.waived:
        fields = {"icon": "circle-slash", "actions": ["withdrawWaiver"]}
        yield _Entry(partner, "waived", fields, reasons.get(partner, ""))
    for partner in assessment.covered:
        yield _Entry(partner, "covered", {"icon": "check", "color": GOOD, "click": "openDiff"})
    for partner in assessment.stale:
        yield _Entry(partner, "stale rule: no such file", {"icon": "trash", "click": ""})


def _suggestion(folder: Folder, suggestion: Suggestion) -> list[Row]:
    leads: Row = {
        "target": folder.target(path=suggestion.source, partner=suggestion.path),
        "click": "open",
        "tooltip": f"{suggestion.path}: {suggestion.because}",
    }
    return [
        file_row(suggestion.path, uri=folder.uri(suggestion.path), actions=["explain", "keepPair"], **leads),
        *aside(_because(suggestion), depth=2, key=f"why {suggestion.path}", **leads),
    ]


def _because(suggestion: Suggestion) -> str:
    if partner := suggestion.partner:
        return f"in {partner.together:,} of {partner.changes:,} commits of {basename(suggestion.source)}"
    return suggestion.because
