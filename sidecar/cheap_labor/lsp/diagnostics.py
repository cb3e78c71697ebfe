"""Problems: the guard's findings, a review's findings, and faults in workspace.json itself."""

import json
from collections.abc import Iterator

from lsprotocol import types
from lsprotocol.types import DiagnosticRelatedInformation as Related
from lsprotocol.types import DiagnosticSeverity as Severity

from cheap_labor.base.wording import listed, one_line, printable, shortened
from cheap_labor.evidence import artifact, keys
from cheap_labor.evidence.spans import Span, Spans
from cheap_labor.guard import report
from cheap_labor.guard.decision import Assessment
from cheap_labor.lsp.snapshot import Snapshot
from cheap_labor.review.freshness import Review

SOURCE = "cheap-labor"

_MOST_RELATED, _MOST_IN_ARTIFACT = 20, 200
_END_OF_LINE = 100_000
_SEVERITIES = {"error": Severity.Error, "warning": Severity.Warning, "info": Severity.Information}
_NOT_PATHS = ("reason", "description", "evidence", "note")

ByUri = dict[str, list[types.Diagnostic]]


def whole_line(line: int, column: int = 0) -> types.Range:
    """`line` counts from 0. An editor cuts the range off where the line ends."""
    return types.Range(types.Position(line, column), types.Position(line, _END_OF_LINE))


def of_project(snapshot: Snapshot, *, with_related: bool) -> ByUri:
    folder = snapshot.folder
    found: ByUri = {}
    for assessment in snapshot.decision.findings:
        if assessment.action in ("deny", "warn"):
            related = _related(snapshot, assessment) if with_related else []
            found[folder.uri(assessment.path)] = [_of_assessment(assessment, related)]
    for path, diagnostic in _of_review(snapshot.review) if snapshot.review else ():
        found.setdefault(folder.uri(path), []).append(diagnostic)
    if (name := folder.project.artifact_file().name) and (faults := _of_artifact(snapshot)):
        found.setdefault(folder.uri(name), []).extend(faults)
    return found


def _of_assessment(assessment: Assessment, related: list[Related]) -> types.Diagnostic:
    severity = Severity.Error if assessment.action == "deny" else Severity.Warning
    # The Problems panel cuts a line off, so what is missing comes first.
    lacking = one_line(listed(assessment.all_missing, 3))
    headline = f"{assessment.action.upper()}: changed without {lacking}.\n" if lacking else ""
    return types.Diagnostic(
        whole_line(0),
        headline + report.message(assessment),
        severity,
        code=assessment.action,
        source=SOURCE,
        related_information=related or None,
    )


def _related(snapshot: Snapshot, assessment: Assessment) -> list[Related]:
    partners = [_missing(snapshot, path) for path in assessment.missing[:_MOST_RELATED]]
    partners += [(each.path, f"Probably missing: {one_line(each.because)}") for each in assessment.mined]
    return [
        Related(types.Location(snapshot.folder.uri(path), whole_line(0)), remark)
        for path, remark in partners[:_MOST_RELATED]
    ]


def _missing(snapshot: Snapshot, partner: str) -> tuple[str, str]:
    """A place to go to, and a remark. An editor can't open a folder or a glob."""
    if files := snapshot.files_in(partner):
        return files[-1], f"Missing partner: any file in {one_line(partner)}"
    return partner, "Missing partner"


def _of_review(review: Review) -> Iterator[tuple[str, types.Diagnostic]]:
    """A stale finding is withdrawn: its line may now be another."""
    source = f"{review.receipt.reviewer} review"
    for finding in review.findings:
        if finding.path and not review.is_stale(finding):
            message = shortened(printable(finding.message), 2000)
            severity = _SEVERITIES[finding.severity]
            yield (
                finding.path,
                types.Diagnostic(whole_line(finding.line - 1), message, severity, source=source),
            )


def _of_artifact(snapshot: Snapshot) -> list[types.Diagnostic]:
    project = snapshot.folder.project
    file = project.artifact_file()
    if file.error:
        place = whole_line(file.error.line - 1, max(0, file.error.column - 2))
        return [types.Diagnostic(place, one_line(str(file.error)), Severity.Error, source=SOURCE)]
    if file.artifact is None or file.name is None:
        return []
    stale = snapshot.stale_rules
    if not stale and not file.artifact.problems:
        return []
    try:
        content = artifact.read_bytes(project.root / file.name, file.name)
        artifact.parse_document(content, file.name)
    except artifact.UnreadableArtifact:
        return []  # it is being saved, and the watcher will report that
    spans = Spans(content.decode(json.detect_encoding(content)))
    faults = [
        (spans.nearest(each.location), str(each)) for each in file.artifact.problems[:_MOST_IN_ARTIFACT]
    ]
    faults += [
        (span, f"{path} matches no file, so this rule is stale. Update it or remove it.")
        for span, path in _typed_paths(spans, spans.nearest(("manual",)))
        if path in stale
    ]
    return [
        types.Diagnostic(
            _range(spans.text, span), shortened(one_line(message), 500), Severity.Warning, source=SOURCE
        )
        for span, message in faults[:_MOST_IN_ARTIFACT]
    ]


def _typed_paths(spans: Spans, parent: Span) -> Iterator[tuple[Span, str | None]]:
    """Each string below `parent`, keys included, as the path that it would name."""
    for key, span in spans.members(parent).items():
        if key in _NOT_PATHS:
            continue
        if isinstance(key, str):
            yield span, keys.respelled(key)
        if spans.text[span.start] == '"':
            yield span, keys.respelled(str(spans.value(span)))
        yield from _typed_paths(spans, span)


def _range(text: str, span: Span) -> types.Range:
    """The first line of `span`, in UTF-16 columns."""
    line_start = text.rfind("\n", 0, span.lead) + 1
    first_line = text[span.lead : span.end].partition("\n")[0].rstrip()
    line = text.count("\n", 0, line_start)
    start, length = (
        len(part.encode("utf-16-le")) // 2 for part in (text[line_start : span.lead], first_line)
    )
    return types.Range(types.Position(line, start), types.Position(line, start + length))
