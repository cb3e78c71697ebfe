"""Runs every rule on a change."""

from cheap_labor.base import file_kinds
from cheap_labor.findings import calls, names, paths, twins
from cheap_labor.findings.comparison import Comparison
from cheap_labor.findings.finding import LineFinding

# The surest first: of several findings on one line, the first is kept.
_RULE_SETS = (names, calls, paths, twins)


def find(comparison: Comparison) -> list[LineFinding]:
    comparison.search(word for rules in _RULE_SETS for word in rules.words(comparison))
    found: dict[tuple[str, int, str], LineFinding] = {}
    told = set()
    for rules in _RULE_SETS:
        for finding in rules.findings(comparison):
            about = finding.path, finding.subject
            if finding.rule == "stale-twin" and about in told:
                continue
            if finding.rule == "stale-twin" or not file_kinds.is_tooling(finding.path):
                found.setdefault((finding.path, finding.line, finding.subject), finding)
                told.add(about)
    return sorted(found.values())
