"""The read-only pages that the editor opens: an approval, a job and a review."""

from collections.abc import Iterator, Sequence

from cheap_labor.base.phrases import one_line, printable
from cheap_labor.review.receipts import Receipt
from cheap_labor.review.verdict import ADVISORY


def of_receipt(receipt: Receipt) -> str:
    verdict = receipt.verdict
    when = receipt.time.astimezone().strftime("%b %d, %Y, %H:%M")
    findings = [
        f"{each.severity.capitalize()}{f' at {each.path}:{each.line}' if each.path else ''}: {each.message}"
        for each in verdict.findings
    ]
    lines = [
        f"{verdict.verdict}, from {receipt.reviewer}, {when}",
        ADVISORY,
        *_section("Findings", findings or ["None"]),
        *_section("Checked", verdict.checked),
        *_section("Not checked", verdict.gaps),
        *_section("Evidence", verdict.evidence),
        *_section("Files reviewed", [one_line(key) for key in sorted(receipt.subject.files)]),
        "",
        f"The request and the reply are kept in {receipt.folder}",
    ]
    return printable("\n".join(lines))


def _section(heading: str, entries: Sequence[str]) -> Iterator[str]:
    if entries:
        yield f"\n{heading}"
    for entry in entries:
        yield "  - " + entry.strip().replace("\n", "\n    ")
