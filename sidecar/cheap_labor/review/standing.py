"""The reviews that still concern the human.

A finding stands until it is dismissed, a later review covers its file, or its file is changed and that change
is over. Committing the code that it is about ends nothing.
"""

import functools
import json
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import islice

from cheap_labor.base import files
from cheap_labor.consent import dismissals
from cheap_labor.git.gateway import Git, GitError
from cheap_labor.git.log import paths_committed_since
from cheap_labor.project.change import Change
from cheap_labor.project.project import Project
from cheap_labor.review import freshness, receipts
from cheap_labor.review.freshness import Review
from cheap_labor.review.receipts import Receipt
from cheap_labor.review.verdict import ReviewFinding

_MOST_REVIEWS = 10


def reviews(project: Project, change: Change) -> list[Review]:
    """Newest first: the last review if it is of this change, and any that has an open finding."""
    found = []
    reviewed_later: set[str] = set()
    for rank, receipt in enumerate(islice(receipts.listed(project), _MOST_REVIEWS)):
        if rank == 0 or receipt.verdict.findings:
            in_base = _reached_the_base(project, change, receipt)
            review = _with_closed(project, change, receipt, reviewed_later, in_base)
            is_of_this_change = any(
                key in change.files and key not in in_base for key in receipt.subject.files
            )
            if review.findings or (rank == 0 and is_of_this_change):
                found.append(review)
        reviewed_later.update(receipt.subject.files)
    return found


def dismiss(project: Project, receipt: Receipt, findings: Iterable[ReviewFinding]) -> None:
    dismissals.record(project.root, [fingerprint(receipt, finding) for finding in findings])
    project.changed.emit()


def fingerprint(receipt: Receipt, finding: ReviewFinding) -> str:
    return files.digest_of(json.dumps([receipt.folder.name, finding.model_dump()]).encode())[:16]


def _with_closed(
    project: Project, change: Change, receipt: Receipt, reviewed_later: set[str], in_base: Collection[str]
) -> Review:
    review = freshness.assess(project, change, receipt)
    if not review.findings:
        return review
    seen, base = receipt.cited | receipt.subject.files, change.baseline.base
    over = reviewed_later.intersection(seen)
    for key in review.stale:
        if key not in change.files or (key in in_base and _digest_at(project.git, base, key) != seen[key]):
            over.add(key)
    dismissed = set(dismissals.recorded(project.root))

    def is_closed(finding: ReviewFinding) -> bool:
        is_over = finding.path in over if finding.path else bool(over)
        return is_over or fingerprint(receipt, finding) in dismissed

    return replace(review, closed=frozenset(filter(is_closed, review.findings)))


def _reached_the_base(project: Project, change: Change, receipt: Receipt) -> Collection[str]:
    """The files whose commits have become part of the base since the review."""
    then, base = receipt.subject.head, change.baseline.base
    return _committed(project.git, then, base) if project.git and then and base and then != base else ()


@functools.lru_cache(maxsize=2 * _MOST_REVIEWS)
def _committed(git: Git, old: str, new: str) -> frozenset[str]:
    try:
        return frozenset(paths_committed_since(git, old, new, since=1))
    except GitError:  # the commit is gone, or the receipt came with a clone
        return frozenset()


@functools.lru_cache(maxsize=1000)
def _digest_at(git: Git, commit: str, key: str) -> str | None:
    content = git.blobs([f"{commit}:{key}"])[0]
    return None if content is None else files.digest_of(content)
