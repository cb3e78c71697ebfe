"""How much of a review still holds. Each file is judged by itself."""

from contextlib import suppress
from dataclasses import dataclass

from cheap_labor.base.phrases import count, one_line, shortened
from cheap_labor.git.gateway import GitError
from cheap_labor.git.listings import tree_differences
from cheap_labor.project.change import Change
from cheap_labor.project.project import Project
from cheap_labor.review import scope
from cheap_labor.review.receipts import Receipt, ReviewedCommits
from cheap_labor.review.verdict import ReviewFinding


@dataclass(frozen=True)
class Review:
    """`stale` files differ from what was reviewed. `unreviewed` ones are in the change, but weren't seen.

    `elsewhere` files were reviewed in commits, and the work tree has another version of them.
    `closed` findings have been dealt with: see standing.py.
    """

    receipt: Receipt
    stale: frozenset[str]
    unreviewed: frozenset[str]
    elsewhere: frozenset[str] = frozenset()
    closed: frozenset[ReviewFinding] = frozenset()

    @property
    def findings(self) -> list[ReviewFinding]:
        """Those that are open, gravest first."""
        order = ("error", "warning", "info")
        still_open = (each for each in self.receipt.verdict.findings if each not in self.closed)
        return sorted(still_open, key=lambda each: order.index(each.severity))

    def is_stale(self, finding: ReviewFinding) -> bool:
        return finding.path in self.stale if finding.path else bool(self.stale)

    def has_place(self, finding: ReviewFinding) -> bool:
        """Whether the finding's line, in the work tree, is the one that the reviewer meant."""
        return bool(finding.path) and finding.path not in self.stale and finding.path not in self.elsewhere

    @property
    def headline(self) -> str:
        """Such as "PASS, stale: 1 file changed since"."""
        verdict: str = self.receipt.verdict.verdict
        if commits := self.receipt.subject.commits:
            verdict += f" on {shortened(one_line(commits.label), 60)}"
        if self.stale:
            return f"{verdict}, stale: {count(len(self.stale), 'file')} changed since"
        if self.unreviewed:
            return f"{verdict}, partial: {count(len(self.unreviewed), 'changed file')} not reviewed"
        return verdict


def assess(project: Project, change: Change, receipt: Receipt) -> Review:
    then = receipt.cited | receipt.subject.files
    now = scope.digests(project.root, then)
    differing = frozenset(key for key in then if then[key] != now[key])
    commits = receipt.subject.commits
    if commits is None:
        return Review(receipt, differing, frozenset(change.files.keys() - receipt.subject.files.keys()))
    moved_on = _changed_since(project, commits)
    unreviewed = moved_on.difference(then).union(commits.unseen)
    return Review(receipt, moved_on.intersection(then), unreviewed, elsewhere=differing)


def _changed_since(project: Project, commits: ReviewedCommits) -> frozenset[str]:
    """What the reviewed branch has changed since. Nothing, if the branch or the commit is gone."""
    if project.git and commits.ref:
        with suppress(GitError):
            tip = project.git.commit_id(commits.ref)
            if tip and tip != commits.new:
                return frozenset(tree_differences(project.git, commits.new, tip))
    return frozenset()
