"""A decision in the formats that CI systems read."""

import os
from typing import Any
from urllib.parse import quote

from cheap_labor import __version__
from cheap_labor.base.phrases import count, one_line
from cheap_labor.findings.finding import RULES, LineFinding
from cheap_labor.guard import messages
from cheap_labor.guard.decision import Decision

_MOST_ANNOTATIONS = 10  # GitHub shows no more of one level in a step
_MOST_RESULTS = 5000
_RULES = {
    "deny": "A fragile file changed without its partners",
    "warn": "A fragile file changed, or a partner is missing",
    "annotate": "History or the team has a note on this file",
}


def github(decision: Decision) -> str:
    """Workflow commands. Each is one line, so no text can start a command of its own."""
    lines = [_command("warning", messages.unavailable_in(decision))] if decision.unavailable else []
    by_level: dict[str, list[str]] = {"error": [], "warning": [], "notice": []}
    for finding in decision.findings:
        level = {"deny": "error", "warn": "warning"}.get(finding.action, "notice")
        by_level[level].append(_command(level, messages.message(finding), finding.path))
    for each in decision.line_findings:
        by_level["warning"].append(_command("warning", f"{each.message} [{each.rule}]", each.path, each.line))
    by_level["notice"] += [_command("notice", one_line(note)) for note in messages.notes(decision)]
    for level, commands in by_level.items():
        lines += commands[:_MOST_ANNOTATIONS]
        if left_out := len(commands[_MOST_ANNOTATIONS:]):
            lines.append(f"{count(left_out, f'more {level}')} left out; `--format json` has them all.")
    return "\n".join(
        [*lines, f"cheap-labor: {decision.action}, with {count(len(decision.assessments), 'file')} checked"]
    )


def sarif(decision: Decision) -> dict[str, Any]:
    findings = decision.findings
    remarks = [messages.unavailable_in(decision)] if decision.unavailable else []
    remarks += messages.notes(decision)
    if left_out := len(findings[_MOST_RESULTS:]) + len(decision.line_findings[_MOST_RESULTS:]):
        remarks.append(f"{count(left_out, 'more finding')} left out")
    results = [
        {
            "ruleId": finding.action if finding.action in _RULES else "annotate",
            "level": {"deny": "error", "warn": "warning"}.get(finding.action, "note"),
            "message": {"text": _sarif_text(messages.message(finding))},
            "locations": [_location(finding.path)],
            "relatedLocations": [
                {"id": number, **_location(path)} for number, path in enumerate(finding.all_missing[:100])
            ],
        }
        for finding in findings[:_MOST_RESULTS]
    ]
    results += map(_line_result, decision.line_findings[:_MOST_RESULTS])
    rules = [{"id": name, "shortDescription": {"text": text}} for name, text in (_RULES | RULES).items()]
    notifications = [{"level": "warning", "message": {"text": _sarif_text(remark)}} for remark in remarks]
    run = {
        "tool": {"driver": {"name": "cheap-labor", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": results,
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _line_result(finding: LineFinding) -> dict[str, Any]:
    return {
        "ruleId": finding.rule,
        "level": "warning",
        "message": {"text": _sarif_text(one_line(finding.message))},
        "locations": [_location(finding.path, finding.line)],
        "relatedLocations": [{"id": 0, **_location(finding.cause, finding.cause_line)}],
    }


def _command(level: str, message: str, path: str | None = None, line: int = 1) -> str:
    place = f"file={_escaped(path).replace(':', '%3A').replace(',', '%2C')},line={line}," if path else ""
    return f"::{level} {place}title=cheap-labor::{_escaped(message)}"


def _escaped(text: str) -> str:
    return one_line(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _sarif_text(text: str) -> str:
    """In a SARIF message, square brackets make a link."""
    return text.replace("[", "\\[").replace("]", "\\]")


def _location(path: str, line: int = 1) -> dict[str, Any]:
    artifact = {"uri": quote(os.fsencode(path)), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line}}}
