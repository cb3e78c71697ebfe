"""The marks on files in the Explorer and on tabs. Each has a shape of its own, so none relies on colour."""

from collections.abc import Iterator, Sequence

from cheap_labor.base.phrases import listed, one_line, shortened
from cheap_labor.guard.decision import Assessment
from cheap_labor.lsp.snapshot import ProjectView

Mark = dict[str, str]

_MOST_OF_A_GLOB = 10


def draw(snapshots: Sequence[ProjectView]) -> list[Mark]:
    return [
        {"uri": snapshot.folder.uri(path), **mark}
        for snapshot in snapshots
        for path, mark in dict(_marks(snapshot)).items()
    ]


def _marks(snapshot: ProjectView) -> Iterator[tuple[str, Mark]]:
    """The least important first: a file's last mark wins."""
    findings = snapshot.decision.findings
    for assessment in findings:
        for partner in assessment.covered:
            for path in snapshot.changed_in(partner):
                yield path, _mark("✓", f"Covered partner of {assessment.path}")
    for assessment in [*_fragile(snapshot), *(each for each in findings if each.fragile)]:
        reason = f": {assessment.reason}" if assessment.reason else ""
        yield assessment.path, _mark("◆", f"Fragile [{assessment.tier}]{reason}")
    for assessment in reversed(findings):
        for partner in assessment.all_missing:
            for path in _standing_for(snapshot, partner):
                yield path, _mark("○", f"Missing partner of {assessment.path}", "list.warningForeground")
    for assessment in findings:
        if assessment.action == "deny":
            lacks = listed(assessment.all_missing, 3)
            yield assessment.path, _mark("✕", f"Denied: changed without {lacks}", "list.errorForeground")


def _standing_for(snapshot: ProjectView, partner: str) -> list[str]:
    """A file or a folder has a row of its own in the Explorer. A glob has only its files, if they are few."""
    files = snapshot.files_in(partner)
    if not files or (snapshot.folder.root / partner).is_dir():
        return [partner]
    return files if len(files) <= _MOST_OF_A_GLOB else []


def _fragile(snapshot: ProjectView) -> Iterator[Assessment]:
    yield from snapshot.fragile.values()
    rules, tracked = snapshot.evidence.rules, snapshot.tracked
    if not rules.fragile.keys() <= tracked:
        # Some rule names a folder or a glob.
        yield from (snapshot.describe(path) for path in tracked if rules.fragility(path))


def _mark(badge: str, tooltip: str, color: str = "") -> Mark:
    return {
        "badge": badge,
        "tooltip": shortened(one_line(tooltip), 200),
        **({"color": color} if color else {}),
    }
