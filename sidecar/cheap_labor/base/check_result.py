"""One fact about the set-up, as `install`, `doctor` and `tunnel status` report it."""

from dataclasses import dataclass, replace
from typing import Literal

# "off" is an optional part that isn't set up. Only "fail" makes a verb exit with 1.
Status = Literal["ok", "off", "warn", "fail"]


@dataclass(frozen=True)
class CheckResult:
    name: str
    status: Status
    detail: str
    fix: str = ""


def as_failure(finding: CheckResult) -> CheckResult:
    """For a part that the verb exists for, where anything short of "ok" won't do."""
    return finding if finding.status == "ok" else replace(finding, status="fail")
