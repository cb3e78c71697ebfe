"""In Current Changes: the reviews."""

from cheap_labor.base.phrases import count, plain
from cheap_labor.lsp.folders import Folder
from cheap_labor.lsp.project_view import ProjectView
from cheap_labor.lsp.views.rows import (
    ERROR,
    INFO,
    MUTED,
    WARNING,
    Row,
    clock,
    joined,
    row,
    with_rest,
    wrapped,
)
from cheap_labor.review import standing
from cheap_labor.review.freshness import Review
from cheap_labor.review.receipts import Failure
from cheap_labor.review.verdict import ADVISORY, ReviewFinding, Severity

_COLORS: dict[Severity, str] = {"error": ERROR, "warning": WARNING, "info": INFO}
_MOST_FINDINGS, _MOST_GAPS = 200, 10


def draw(project_view: ProjectView) -> list[Row]:
    """After a failure, what an earlier review concluded isn't shown as the verdict."""
    failure = project_view.failed_review if project_view.change.files else None
    rows = [_failure(failure)] if failure else []
    for review in project_view.reviews:
        if review.findings or not failure:
            rows.append(_review(project_view.folder, review, is_earlier=bool(rows)))
    return rows


def _failure(failure: Failure) -> Row:
    return row(
        "Review failed",
        clock(failure.time.timestamp()),
        tooltip=failure.cause,
        icon="error",
        color=ERROR,
        children=wrapped(plain(failure.cause), "blank", depth=2),
        expanded=True,
    )


def _review(folder: Folder, review: Review, *, is_earlier: bool) -> Row:
    """PASS gets no green tick: it is one reader's opinion."""
    receipt = review.receipt
    byline = joined(clock(receipt.time.timestamp()), receipt.reviewer)
    is_blocking = receipt.verdict.verdict == "BLOCK" and bool(review.findings) and not review.stale
    verdict, _, caveat = review.headline.partition(": ")
    children = wrapped(caveat, "history", depth=2, color=MUTED) if caveat else []
    children += with_rest(review.findings, _MOST_FINDINGS, lambda each: _finding(folder, review, each))
    children += with_rest(
        receipt.verdict.gaps,
        _MOST_GAPS,
        lambda gap: wrapped(f"Not checked: {plain(gap)}", "eye-closed", depth=2),
    )
    return row(
        f"{'Earlier review' if is_earlier else 'Review'}: {verdict}",
        byline,
        key=f"review {receipt.folder.name}",
        tooltip=f"{review.headline}\n{joined(byline, count(len(review.findings), 'finding'))}\n{ADVISORY}",
        icon="comment-discussion",
        color=WARNING if is_blocking else MUTED,
        target=folder.target(id=receipt.folder.name),
        actions=["openReceipt", "dismissReview"] if review.findings else ["openReceipt"],
        children=children,
        expanded=True,
    )


def _finding(folder: Folder, review: Review, finding: ReviewFinding) -> list[Row]:
    is_stale = review.is_stale(finding)
    remark = "the file has changed since" if is_stale else None
    place = finding.path and f"{finding.path}:{finding.line}"
    fingerprint = standing.fingerprint(review.receipt, finding)
    words = f"{place.rpartition('/')[2]} {plain(finding.message)}".lstrip()
    return wrapped(
        f"Stale: {words}" if is_stale else words,
        "history" if is_stale else finding.severity,
        depth=2,
        most=3,
        key=fingerprint,
        tooltip=f"{joined(place, finding.severity, remark)}\n{finding.message}",
        color=MUTED if is_stale else _COLORS[finding.severity],
        target=folder.target(finding=fingerprint, path=finding.path, line=finding.line),
        click=finding.path and "open",
        actions=["dismissReview"],
    )
