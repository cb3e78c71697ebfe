"""One file's past, for a person who asks why it is flagged."""

from collections import Counter
from dataclasses import dataclass

from cheap_labor.git.gateway import Git
from cheap_labor.history import fragility, gitlog
from cheap_labor.history.commit_table import CommitTable
from cheap_labor.history.journal import Array, Journal

_MOST_PERIODS = 12
_LATEST = 5


@dataclass(frozen=True)
class Period:
    name: str
    changes: int
    fixes: int
    reverts: int


@dataclass(frozen=True)
class Fix:
    commit: str
    day: str
    subject: str


@dataclass(frozen=True)
class Story:
    total: Period
    periods: list[Period]  # the latest months or years in which it changed, oldest first
    latest_fixes: list[Fix]


def tell(git: Git, journal: Journal, path: str) -> Story | None:
    """None if no commit of ordinary size changed the file."""
    paths = gitlog.read_tree(git, journal.head) if journal.head else []
    table = CommitTable.of(journal, paths)
    if path not in table.numbers:
        return None
    record = fragility.record(journal, table, table.numbers[path])
    if not len(record.changes):
        return None

    def days(commits: Array) -> list[str]:
        return [fragility.day(time) for time in journal.times[commits].tolist()]

    months = {day[:7] for day in days(record.changes)}
    width = len("2026-01" if len(months) <= _MOST_PERIODS else "2026")
    changes, fixes, reverts = (
        Counter(day[:width] for day in days(commits))
        for commits in (record.changes, record.fixes, record.reverts)
    )
    latest = sorted([*record.fixes.tolist(), *record.reverts.tolist()], reverse=True)[:_LATEST]
    return Story(
        Period(f"since {min(days(record.changes))}", changes.total(), fixes.total(), reverts.total()),
        [
            Period(name, changes[name], fixes[name], reverts[name])
            for name in sorted(changes)[-_MOST_PERIODS:]
        ],
        [
            Fix(
                journal.short_id(commit),
                fragility.day(int(journal.times[commit])),
                subject,
            )
            for commit, subject in fragility.subjects(git, journal, latest).items()
        ],
    )
