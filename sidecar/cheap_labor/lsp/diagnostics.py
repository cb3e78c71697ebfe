"""Problems: the guard's findings, a review's findings, and faults in workspace.json itself."""

from collections.abc import Collection, Iterator
from itertools import chain, islice

from lsprotocol import types
from lsprotocol.types import DiagnosticRelatedInformation as Related
from lsprotocol.types import DiagnosticSeverity as Severity

from cheap_labor.base.phrases import listed, one_line, printable, shortened
from cheap_labor.evidence.artifact import UnreadableArtifact
from cheap_labor.findings.finding import LineFinding
from cheap_labor.guard import messages
from cheap_labor.guard.decision import Assessment
from cheap_labor.lsp.artifact_text import ArtifactText
from cheap_labor.lsp.project_view import ProjectView
from cheap_labor.project.evidence import ArtifactFile
from cheap_labor.review.freshness import Review

SOURCE = "cheap-labor"
_REVIEW_SOURCE = " review"

_MOST_RELATED, _MOST_IN_ARTIFACT = 20, 200
_MOST_LINE_FINDINGS = 500
_END_OF_LINE = 100_000
_SEVERITIES = {"error": Severity.Error, "warning": Severity.Warning, "info": Severity.Information}
_STALE = "{} matches no file, so this rule is stale. Update it or remove it."

ByUri = dict[str, list[types.Diagnostic]]


def whole_line(line: int, column: int = 0) -> types.Range:
    """`line` counts from 0. An editor cuts the range off where the line ends."""
    return types.Range(types.Position(line, column), types.Position(line, _END_OF_LINE))


def is_ours(source: str) -> bool:
    return source == SOURCE or source.endswith(_REVIEW_SOURCE)


def of_project(project_view: ProjectView, *, with_related: bool) -> ByUri:
    folder = project_view.folder
    found: ByUri = {}
    for assessment in project_view.decision.findings:
        if assessment.action in ("deny", "warn"):
            related = _related(project_view, assessment) if with_related else []
            found[folder.uri(assessment.path)] = [_of_assessment(assessment, related)]
    for finding in project_view.decision.line_findings[:_MOST_LINE_FINDINGS]:
        cause = _cause(project_view, finding) if with_related else None
        found.setdefault(folder.uri(finding.path), []).append(_of_line_finding(finding, cause))
    for review in project_view.reviews:
        for path, diagnostic in _of_review(review):
            found.setdefault(folder.uri(path), []).append(diagnostic)
    if (name := folder.project.artifact_file().name) and (faults := _of_artifact(project_view)):
        found.setdefault(folder.uri(name), []).extend(faults)
    return found


def _of_assessment(assessment: Assessment, related: list[Related]) -> types.Diagnostic:
    severity = Severity.Error if assessment.action == "deny" else Severity.Warning
    # The Problems panel cuts a line off, so what is missing comes first.
    lacking = one_line(listed(assessment.all_missing, 3))
    headline = f"{assessment.action.upper()}: changed without {lacking}.\n" if lacking else ""
    return types.Diagnostic(
        whole_line(0),
        headline + messages.message(assessment),
        severity,
        code=assessment.action,
        source=SOURCE,
        related_information=related or None,
    )


def _of_line_finding(finding: LineFinding, cause: list[Related] | None) -> types.Diagnostic:
    place, message = whole_line(finding.line - 1), one_line(finding.message)
    return types.Diagnostic(
        place, message, Severity.Warning, code=finding.rule, source=SOURCE, related_information=cause
    )


def _cause(project_view: ProjectView, finding: LineFinding) -> list[Related] | None:
    if project_view.change.files.get(finding.cause) == "deleted":
        return None
    place = types.Location(project_view.folder.uri(finding.cause), whole_line(finding.cause_line - 1))
    return [Related(place, "Changed here")]


def _related(project_view: ProjectView, assessment: Assessment) -> list[Related]:
    partners = [_missing(project_view, path) for path in assessment.missing[:_MOST_RELATED]]
    partners += [(each.path, f"Probably missing: {one_line(each.because)}") for each in assessment.mined]
    return [
        Related(types.Location(project_view.folder.uri(path), whole_line(0)), remark)
        for path, remark in partners[:_MOST_RELATED]
    ]


def _missing(project_view: ProjectView, partner: str) -> tuple[str, str]:
    """A place to go to, and a remark. An editor can't open a folder or a glob."""
    if files := project_view.files_in(partner):
        return files[-1], f"Missing partner: any file in {one_line(partner)}"
    return partner, "Missing partner"


def _of_review(review: Review) -> Iterator[tuple[str, types.Diagnostic]]:
    """A stale finding is withdrawn: its line may now be another."""
    source = review.receipt.reviewer + _REVIEW_SOURCE
    for finding in review.findings:
        if review.has_place(finding):
            message = shortened(printable(finding.message), 2000)
            place, severity = whole_line(finding.line - 1), _SEVERITIES[finding.severity]
            yield finding.path, types.Diagnostic(place, message, severity, source=source)


def _of_artifact(project_view: ProjectView) -> list[types.Diagnostic]:
    """Finding the places means reading all of the text, which a save of another file mustn't wait for."""
    folder = project_view.folder
    file, stale = folder.project.artifact_file(), project_view.stale_rules
    file_then, stale_then, faults = folder.artifact_faults
    if file is not file_then or stale != stale_then:
        faults = _faults(file, stale)
        folder.artifact_faults = file, stale, faults
    return faults


def _faults(file: ArtifactFile, stale: Collection[str]) -> list[types.Diagnostic]:
    if file.error:
        place = whole_line(file.error.line - 1, max(0, file.error.column - 2))
        return [types.Diagnostic(place, one_line(str(file.error)), Severity.Error, source=SOURCE)]
    if not (file.name and file.artifact and (stale or file.artifact.problems)):
        return []
    try:
        text = ArtifactText(file.root, file.name)
    except UnreadableArtifact:
        return []  # it is being saved, and the watcher will report that
    faults = chain(
        ((each.location, str(each)) for each in file.artifact.problems),
        ((location, _STALE.format(path)) for location, path in text.mentions(stale)),
    )
    return [
        types.Diagnostic(
            text.range_of(location), shortened(one_line(message), 500), Severity.Warning, source=SOURCE
        )
        for location, message in islice(faults, _MOST_IN_ARTIFACT)
    ]
