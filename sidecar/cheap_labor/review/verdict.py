"""What a reviewer concludes, whichever reviewer it is."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

PassOrBlock = Literal["PASS", "BLOCK"]
Severity = Literal["error", "warning", "info"]

ADVISORY = "A review is advice: it doesn't change the guard's decision, and PASS is no guarantee."

MOST_FINDINGS = 500
_LAST_LINE = 2**31 - 1


def _line(value: object) -> object:
    """A finding about a whole file sits on its first line."""
    if isinstance(value, int):
        return min(max(value, 1), _LAST_LINE)
    return value or 1


class ReviewFinding(BaseModel, frozen=True):
    # In a receipt, a key of the project, or "" for a finding about no file.
    path: str = ""
    line: Annotated[int, BeforeValidator(_line)] = 1
    severity: Severity
    message: str


class Verdict(BaseModel):
    verdict: PassOrBlock
    findings: Annotated[list[ReviewFinding], Field(max_length=MOST_FINDINGS)]
    evidence: list[str]
    checked: list[str]
    gaps: list[str]
