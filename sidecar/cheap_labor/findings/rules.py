"""Runs every rule on a change."""

from cheap_labor.base import file_kinds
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
    return sorted([*found.values(), *twins.findings(comparison, told)])
