"""The review, at the foot of Current Changes."""

from cheap_labor.base.phrases import count
from cheap_labor.lsp.folders import Folder
from cheap_labor.lsp.views.rows import ERROR, INFO, MUTED, WARNING, Row, capped, clock, joined, row
from cheap_labor.review.freshness import Review
from cheap_labor.review.verdict import ADVISORY, ReviewFinding, Severity

_COLORS: dict[Severity, str] = {"error": ERROR, "warning": WARNING, "info": INFO}
_MOST_FINDINGS, _MOST_GAPS = 200, 10


def draw(folder: Folder, review: Review) -> Row:
    """PASS gets no green tick: it is one reader's opinion."""
    receipt = review.receipt
    byline = joined(receipt.reviewer, clock(receipt.time.timestamp()))
    is_blocking = receipt.verdict.verdict == "BLOCK" and not review.stale
    children = capped(review.findings, _MOST_FINDINGS, lambda each: _finding(folder, review, each))
    children += capped(
        receipt.verdict.gaps, _MOST_GAPS, lambda gap: row(f"Not checked: {gap}", icon="eye-closed")
    )
    return row(
        f"Review: {review.headline}",
        byline,
        key=f"review {receipt.folder.name}",
        tooltip=f"{review.headline}\n{joined(byline, count(len(review.findings), 'finding'))}\n{ADVISORY}",
        icon="comment-discussion",
        color=WARNING if is_blocking else MUTED,
        target=folder.target(id=receipt.folder.name),
        actions=["openReceipt"],
        children=children,
        expanded=True,
    )


def _finding(folder: Folder, review: Review, finding: ReviewFinding) -> Row:
    is_stale = review.is_stale(finding)
    remark = "the file has changed since" if is_stale else None
    place = finding.path and f"{finding.path}:{finding.line}"
    return row(
        f"Stale: {finding.message}" if is_stale else finding.message,
        joined(place, finding.severity),
        tooltip=f"{joined(place, finding.severity, remark)}\n{finding.message}",
        icon="history" if is_stale else finding.severity,
        color=MUTED if is_stale else _COLORS[finding.severity],
        target=folder.target(path=finding.path, line=finding.line),
        click=finding.path and "open",
    )
