"""Prints findings as they come, one to a line with its fix below."""

import json
from collections.abc import Iterable
from dataclasses import asdict

import click

from cheap_labor.base.check_result import CheckResult
from cheap_labor.base.phrases import one_line
from cheap_labor.cli.terminal import say

_COLOURS = {"ok": "green", "off": None, "warn": "yellow", "fail": "red"}


def show(findings: Iterable[CheckResult]) -> bool:
    """Whether none failed."""
    from cheap_labor.redaction.mask import redact  # slow to import, and `--help` loads this module

    is_sound = True
    for finding in findings:
        is_sound &= finding.status != "fail"
        click.secho(f"{finding.status:<5}", fg=_COLOURS[finding.status], nl=False)
        say(one_line(f"{finding.name}: {redact(finding.detail)}"))
        if finding.fix:
            say(one_line(f"     {finding.fix}"))
    return is_sound


def show_as_json(findings: Iterable[CheckResult]) -> bool:
    from cheap_labor.redaction.mask import redact_values

    checks = [asdict(finding) for finding in findings]
    is_sound = all(check["status"] != "fail" for check in checks)
    print(json.dumps({"ok": is_sound, "checks": redact_values(checks)}, indent=2))
    return is_sound
