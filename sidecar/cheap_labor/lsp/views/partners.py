"""In Current Changes: a file's partners, and what the change probably also needs."""

from collections.abc import Iterator
from posixpath import basename

from cheap_labor.guard import messages
from cheap_labor.guard.decision import Assessment
from cheap_labor.history.advice import Suggestion
from cheap_labor.lsp.folders import Folder
from cheap_labor.lsp.project_view import ProjectView
from cheap_labor.lsp.views.rows import GOOD, Row, capped, file_row, joined, row

_MOST_PARTNERS = 30

# A partner, a remark on it, and its row's other fields.
_Entry = tuple[str, str, Row]


def of_file(project_view: ProjectView, assessment: Assessment, color: str) -> list[Row]:
    """`color` is for those that are missing."""

    def draw(entry: _Entry) -> Row:
        partner, remark, own_fields = entry
        target = project_view.folder.target(path=assessment.path, partner=partner)
        fields: Row = {"target": target, "click": "open", **own_fields}
        if partner in project_view.evidence.rules.areas:
            return row(partner, joined(remark, "any file in it"), **fields)
        return file_row(partner, remark, **fields)

    return capped(list(_entries(project_view, assessment, color)), _MOST_PARTNERS, draw)


def suggested(project_view: ProjectView) -> list[Row]:
    children = [_suggestion(project_view.folder, each) for each in project_view.decision.advice()]
    if not children:
        return []
    return [
        row("Likeliest partners", "advice, not an alarm", icon="lightbulb", children=children, expanded=True)
    ]


def _entries(project_view: ProjectView, assessment: Assessment, color: str) -> Iterator[_Entry]:
    missing = {"icon": "circle-large-outline", "color": color, "actions": ["waive"]}
    for partner in assessment.missing:
        yield partner, "missing", missing
    for each in assessment.mined:
        fields = {**missing, "actions": ["waive", "keepPair"], "tooltip": messages.suggestion_line(each)}
        yield each.path, f"probably missing: {each.because}", fields
    reasons = project_view.waivers.get(assessment.path, {})
    for partner in assessment.waived:
        yield (
            partner,
            f"waived: {reasons.get(partner, '')}",
            {"icon": "circle-slash", "actions": ["withdrawWaiver"]},
        )
    for partner in assessment.covered:
        yield partner, "covered", {"icon": "check", "color": GOOD, "click": "openDiff"}
    for partner in assessment.stale:
        yield partner, "stale rule: no such file", {"icon": "trash", "click": ""}


def _suggestion(folder: Folder, suggestion: Suggestion) -> Row:
    remark = suggestion.because
    if partner := suggestion.partner:
        remark = f"in {partner.together:,} of {partner.changes:,} commits of {basename(suggestion.source)}"
    return file_row(
        suggestion.path,
        remark,
        tooltip=f"{suggestion.path}: {suggestion.because}",
        uri=folder.uri(suggestion.path),
        target=folder.target(path=suggestion.source, partner=suggestion.path),
        click="open",
        actions=["explain", "keepPair"],
    )
