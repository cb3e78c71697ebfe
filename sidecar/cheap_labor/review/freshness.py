"""How much of a review still holds. Each file is judged by itself."""

from dataclasses import dataclass

from cheap_labor.base.phrases import count
from cheap_labor.project.change import Change
from cheap_labor.project.project import Project
from cheap_labor.review import receipts, scope
from cheap_labor.review.receipts import Receipt
from cheap_labor.review.verdict import ReviewFinding


@dataclass(frozen=True)
class Review:
    """`stale` files differ from what was reviewed. `unreviewed` ones are in the change, but weren't seen."""

    receipt: Receipt
    stale: frozenset[str]
    unreviewed: frozenset[str]

    @property
    def findings(self) -> list[ReviewFinding]:
        """Gravest first."""
        order = ("error", "warning", "info")
        return sorted(self.receipt.verdict.findings, key=lambda each: order.index(each.severity))

    def is_stale(self, finding: ReviewFinding) -> bool:
        return finding.path in self.stale if finding.path else bool(self.stale)

    @property
    def headline(self) -> str:
        """Such as "PASS, stale: 1 file changed since"."""
        verdict = self.receipt.verdict.verdict
        if self.stale:
            return f"{verdict}, stale: {count(len(self.stale), 'file')} changed since"
        if self.unreviewed:
            return f"{verdict}, partial: {count(len(self.unreviewed), 'changed file')} not reviewed"
        return verdict


def newest(project: Project, change: Change) -> Review | None:
    """The project's last review, as it stands now. A bad receipt never raises."""
    receipt = next(receipts.listed(project), None)
    return assess(project, change, receipt) if receipt else None


def assess(project: Project, change: Change, receipt: Receipt) -> Review:
    then = receipt.cited | receipt.subject.files
    now = scope.digests(project.root, then)
    stale = frozenset(key for key in then if then[key] != now[key])
    return Review(receipt, stale, frozenset(change.files.keys() - receipt.subject.files.keys()))
