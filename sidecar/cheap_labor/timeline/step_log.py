"""The stored steps and their changes."""

import os
import sqlite3
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cheap_labor.timeline.steps import HUMAN, GitState, Step, StepKind
from cheap_labor.timeline.versions import PathChange, Version

_CHANGE = "path, before_content, before_mode, after_content, after_mode"
_STEP = "number, id, author, kind, title, job, folder, created, point, head, branch, git_seen_at"


class AuthoredChange(NamedTuple):
    step: Step
    change: PathChange


class StepLog:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add(
        self,
        author: str,
        kind: StepKind,
        title: str,
        folder: Path,
        git: GitState,
        *,
        job: str | None = None,
        is_open: bool = False,
    ) -> Step:
        """A step stays open for as long as its files may still change."""
        step_id, point = os.urandom(4).hex(), self.last_point()
        branch = os.fsencode(git.branch) if git.branch else None
        about = step_id, author, kind, title, job, os.fsencode(folder), time.time(), point
        row = (*about, git.head, branch, git.seen_at)
        cursor = self._db.execute(f"INSERT INTO steps VALUES (NULL{', ?' * 12})", [*row, is_open])
        return _step((cursor.lastrowid, *row))

    def last_point(self) -> int:
        last = self._db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'changes'").fetchone()
        return int(last[0]) if last else 0

    def close(self, step: Step) -> None:
        self._db.execute("UPDATE steps SET is_open = 0 WHERE number = ?", [step.number])

    def give_to_human(self, step: Step, title: str) -> None:
        query = "UPDATE steps SET author = ?, kind = 'files', title = ?, job = NULL WHERE number = ?"
        self._db.execute(query, [HUMAN, title, step.number])

    def remove(self, step: Step) -> None:
        self.remove_changes(step)
        self._db.execute("DELETE FROM steps WHERE number = ?", [step.number])

    def add_changes(self, step: Step, changes: Iterable[PathChange]) -> None:
        rows = ((step.number, *row_of(change)) for change in changes)
        self._db.executemany("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)

    def remove_changes(self, step: Step) -> None:
        self._db.execute("DELETE FROM changes WHERE step = ?", [step.number])

    def find(self, step_id: str) -> Step | None:
        if not step_id.isalnum():
            return None
        return next(iter(self._steps("WHERE id = ?", [step_id])), None)

    def newest(self, folder: Path, most: int = -1, kinds: Sequence[StepKind] = ()) -> list[Step]:
        """Newest first: the steps made in `folder`, in a part of it, or in a folder that holds it."""
        where, values = _made_around(folder)
        if kinds:
            where += f" AND kind IN ({_marks(kinds)})"
        return self._steps(f"WHERE {where} ORDER BY number DESC LIMIT ?", [*values, *kinds, most])

    def newest_of_note(self, folder: Path, most: int) -> list[Step]:
        """Like `newest`, without plans and the commands that changed nothing."""
        where, values = _made_around(folder)
        has_changes = "EXISTS (SELECT 1 FROM changes WHERE step = steps.number)"
        where += f" AND kind != 'plan' AND (kind NOT IN ('command', 'codex') OR {has_changes})"
        return self._steps(f"WHERE {where} ORDER BY number DESC LIMIT ?", [*values, most])

    def folders(self) -> list[Path]:
        """Every folder that a step was made in."""
        return [
            Path(os.fsdecode(folder)) for (folder,) in self._db.execute("SELECT DISTINCT folder FROM steps")
        ]

    def oldest_first(self) -> list[Step]:
        return self._steps("ORDER BY number", [])

    def left_open(self) -> list[Step]:
        return self._steps("WHERE is_open ORDER BY number", [])

    def changes_of(self, step: Step, most: int = -1) -> list[PathChange]:
        rows = self._db.execute(
            f"SELECT {_CHANGE} FROM changes WHERE step = ? ORDER BY number LIMIT ?", [step.number, most]
        )
        return list(map(change_of, rows))

    def count_files(self, step: Step) -> int:
        query = "SELECT COUNT(DISTINCT path) FROM changes WHERE step = ?"
        return int(self._db.execute(query, [step.number]).fetchone()[0])

    def changes_after(self, point: int, folder: Path) -> list[AuthoredChange]:
        """Those in `folder`, oldest first."""
        # The plus keeps SQLite from choosing the index of paths, which would read every change in the folder.
        return self._authored("number > ? AND +path BETWEEN ? AND ?", [point, *range_below(folder)])

    def changes_to(self, path: str) -> list[AuthoredChange]:
        """Oldest first."""
        return self._authored("path = ?", [os.fsencode(path)])

    def _authored(self, where: str, values: Sequence[object]) -> list[AuthoredChange]:
        authors = self._steps(f"WHERE number IN (SELECT step FROM changes WHERE {where})", values)
        steps = {step.number: step for step in authors}
        rows = self._db.execute(f"SELECT step, {_CHANGE} FROM changes WHERE {where} ORDER BY number", values)
        return [AuthoredChange(steps[row[0]], change_of(row[1:])) for row in rows]

    def _steps(self, clauses: str, values: Sequence[object]) -> list[Step]:
        return list(map(_step, self._db.execute(f"SELECT {_STEP} FROM steps {clauses}", values)))


def _made_around(folder: Path) -> tuple[str, list[bytes]]:
    around = [os.fsencode(each) for each in (folder, *folder.parents)]
    return f"(folder IN ({_marks(around)}) OR folder BETWEEN ? AND ?)", [*around, *range_below(folder)]


def range_below(folder: Path | str) -> tuple[bytes, bytes]:
    """Every path in `folder` sorts between these two, and no other does."""
    prefix = os.fsencode(folder).rstrip(b"/") + b"/"
    return prefix, prefix + b"\xff" * 256


def row_of(change: PathChange) -> tuple[object, ...]:
    absent = None, None
    return os.fsencode(change.path), *(change.before or absent), *(change.after or absent)


def change_of(row: Sequence[Any]) -> PathChange:
    path, before, before_mode, after, after_mode = row
    return PathChange(
        os.fsdecode(path), before and Version(before, before_mode), after and Version(after, after_mode)
    )


def _step(row: Sequence[Any]) -> Step:
    number, step_id, author, kind, title, job, folder, created, point, head, branch, git_seen_at = row
    git = GitState(head, branch and os.fsdecode(branch), git_seen_at)
    return Step(number, step_id, author, kind, title, job, Path(os.fsdecode(folder)), created, point, git)


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" for _ in values)
