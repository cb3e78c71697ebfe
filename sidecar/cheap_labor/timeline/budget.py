"""Keeps a timeline within its size budget.

Old versions of large files go first, and then the oldest unnamed steps. Checkpoints stay whole.
"""

import sqlite3
from itertools import pairwise

from cheap_labor.base import settings
from cheap_labor.timeline import database, too_large
from cheap_labor.timeline.contents import Contents
from cheap_labor.timeline.step_log import change_of, row_of
from cheap_labor.timeline.steps import HUMAN, UNKNOWN, Step
from cheap_labor.timeline.versions import PathChange, by_path

# Going this far below the budget leaves room for many steps before the next time.
_TRIMMED_SHARE = 0.8
_LARGE_VERSION = 1 << 20
_JOINED_TITLE = "older steps, joined to keep within `timeline_mb`"


def is_exceeded(db: sqlite3.Connection) -> bool:
    return database.used_bytes(db) > too_large.budget() and settings.is_readable("timeline_mb")


def trim(db: sqlite3.Connection, contents: Contents, steps: list[Step], running: list[Step]) -> None:
    """`steps` are all of them, oldest first. The newest work of ours can always be undone."""
    work = [step for step in steps if not step.is_task_mark]
    ours = [step for step in work if step.author != HUMAN or step.kind == "rollback"]
    needed = [*running, *ours[-1:], *steps[-1:]]
    jobs = {step.job for step in needed if step.job}
    first_needed = next(step for step in steps if step in needed or step.job in jobs)
    unnamed = [
        step
        for step in steps
        if step.number < first_needed.number and step.kind not in ("checkpoint", "earlier")
    ]
    checkpoints = [step for step in steps if step.kind == "checkpoint"]
    _drop_large_versions(db, contents, [*checkpoints, first_needed])
    while unnamed and database.used_bytes(db) > too_large.budget() * _TRIMMED_SHARE:
        unnamed = unnamed[len(unnamed) // 4 + 1 :]
        first_kept = unnamed[0] if unnamed else first_needed
        _drop_before(db, first_kept, [step for step in checkpoints if step.number < first_kept.number])
        contents.drop_unused()
    db.commit()
    db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")


def _drop_large_versions(db: sqlite3.Connection, contents: Contents, whole: list[Step]) -> None:
    """The oldest first, but for those that the steps `whole`, and all after the last of them, began with.

    So a changing database doesn't cost the history of the source beside it.
    """
    needed = {content for (content,) in db.execute("SELECT content FROM files")}
    # SQLite takes the other column from the row that has the minimum.
    query = "SELECT before_content, min(number) FROM changes WHERE number > ? GROUP BY path"
    for step in whole:
        needed |= {content for content, _ in db.execute(query, [step.point])}
    query = "SELECT before_content, after_content FROM changes WHERE number > ?"
    needed.update(*db.execute(query, [whole[-1].point]))
    large = db.execute("SELECT id FROM contents WHERE size >= ? ORDER BY number", [_LARGE_VERSION])
    spare = [content for (content,) in large if content not in needed]
    while spare and database.used_bytes(db) > too_large.budget() * _TRIMMED_SHARE:
        cut = len(spare) // 4 + 1
        db.executemany("DELETE FROM contents WHERE id = ?", [[content] for content in spare[:cut]])
        contents.drop_unused()
        spare = spare[cut:]


def _drop_before(db: sqlite3.Connection, first_kept: Step, checkpoints: list[Step]) -> None:
    """Of the changes between two points that stay, only the net effect is needed."""
    points = [*checkpoints, first_kept]
    db.execute("DELETE FROM changes WHERE number <= ?", [points[0].point])
    for start, end in pairwise(points):
        _join(db, start, end)
    # A command can make changes after a later step has begun.
    db.execute(
        "DELETE FROM steps WHERE number < ? AND kind != 'checkpoint' "
        "AND number NOT IN (SELECT step FROM changes)",
        [first_kept.number],
    )


def _join(db: sqlite3.Connection, start: Step, end: Step) -> None:
    span = start.point, end.point
    rows = db.execute(
        "SELECT * FROM changes WHERE number > ? AND number <= ? ORDER BY number", span
    ).fetchall()
    if not rows:
        return
    # The step that follows the checkpoint becomes the joined one.
    query = "SELECT min(number) FROM steps WHERE number > ?"
    (joined,) = db.execute(query, [start.number]).fetchone()
    if joined >= end.number:
        return
    db.execute(
        "UPDATE steps SET author = ?, kind = 'earlier', title = ?, job = NULL WHERE number = ?",
        [UNKNOWN, _JOINED_TITLE, joined],
    )
    db.execute("DELETE FROM changes WHERE number > ? AND number <= ?", span)
    histories = by_path(change_of(row[2:]) for row in rows)
    net = [PathChange(path, changes[0].before, changes[-1].after) for path, changes in histories.items()]
    db.executemany(
        "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(row[0], joined, *row_of(change)) for row, change in zip(rows, net, strict=False)],
    )
