"""Runs every rule on a change."""

from dataclasses import replace

from cheap_labor.base import file_kinds, files
from cheap_labor.findings import calls, names, paths, twins
from cheap_labor.findings.comparison import Comparison
from cheap_labor.findings.finding import LineFinding

# The surest first: of several findings on one line, the first is kept.
_SURE_RULES = (names, calls, paths)


def find(comparison: Comparison) -> list[LineFinding]:
    comparison.search(word for rules in (*_SURE_RULES, twins) for word in rules.words(comparison))
    found: dict[tuple[str, int, str], LineFinding] = {}
    for rules in _SURE_RULES:
        for finding in rules.findings(comparison):
            if not file_kinds.is_tooling(finding.path):
                found.setdefault((finding.path, finding.line, finding.subject), finding)
    told = {(each.path, each.subject) for each in found.values()}
    return sorted(
        _anchored(comparison, each) for each in (*found.values(), *twins.findings(comparison, told))
    )


def _anchored(comparison: Comparison, finding: LineFinding) -> LineFinding:
    """A line is known by its text, and by how many lines above it have the same."""
    lines = [each.strip() for each in comparison.text(finding.path).split("\n")[: finding.line]]
    anchor = ascii((lines[-1], lines.count(lines[-1])))
    return replace(finding, anchor=files.digest_of(anchor.encode()))
