"""A folder's steps, to show and to choose from. Reading them waits for no writer."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import one_line
from cheap_labor.timeline import database, format1
from cheap_labor.timeline.groups import ListedStep
from cheap_labor.timeline.step_log import StepLog
from cheap_labor.timeline.steps import HUMAN, Step, StepKind
from cheap_labor.timeline.versions import PathChange, by_path

_MOST_FILES_LISTED = 30


def newest(folder: Path, most: int = -1, kinds: Sequence[StepKind] = ()) -> list[Step]:
    """Newest first, and after them what 0.2.0 saved, unless only some `kinds` are wanted."""
    steps = []
    with _log_of(folder) as log:
        if log:
            steps = log.newest(folder, most, kinds)
    if len(steps) != most and not kinds and (holder := format1.folder_holding(folder)):
        steps += [old.as_step(holder) for old in format1.listed(holder)]
    return steps if most < 0 else steps[:most]


def with_changes(root: Path, most: int, workdirs: Sequence[Path]) -> list[ListedStep]:
    """Oldest first: the newest `most` steps of note, and all checkpoints, with those of 0.2.0."""
    holders = dict.fromkeys(filter(None, map(format1.folder_holding, workdirs)))
    old = [each.as_step(holder) for holder in holders for each in format1.listed(holder)]
    found = [ListedStep(step, [], 0) for step in sorted(old, key=lambda step: step.created)]
    # In a plain folder, a chat on a part of it has a timeline of its own.
    for holder in dict.fromkeys(filter(None, map(database.root_holding, workdirs))):
        with _log_of(holder) as log:
            assert log
            steps = {*log.newest_of_note(root, most), *log.newest(root, kinds=["checkpoint"])}
            found += [_listed(log, step) for step in sorted(steps, key=lambda step: step.number)]
    return found


def folders_below(root: Path) -> list[Path]:
    """The parts of a project that chats have worked in. A timeline that can't be read names none."""
    with suppress(UserError), _log_of(root) as log:
        return [folder for folder in log.folders() if folder.is_relative_to(root)] if log else []
    return []


def lookup(folder: Path, step_id: str) -> Step | None:
    with _log_of(folder) as log:
        step = log.find(step_id) if log else None
    if step and (step.folder.is_relative_to(folder) or folder.is_relative_to(step.folder)):
        return step
    holder = format1.folder_holding(folder)
    old = format1.lookup(holder, step_id) if holder else None
    return old.as_step(holder) if old and holder else None


def find(folder: Path, step_id: str | None, reader: str) -> Step:
    """With no id: a chat's own newest checkpoint or job, or for the human anyone's, or a command."""
    if step_id:
        if step := lookup(folder, step_id.strip()):
            return step
        raise UserError(f"There is no checkpoint {one_line(step_id)}. `checkpoints` lists them.")
    if reader != HUMAN:
        own = (step for step in newest(folder, kinds=("checkpoint", "job")) if step.author == reader)
        step = next(own, None)
    else:
        step = next(iter(newest(folder, 1, ("checkpoint", "job", "command"))), None) or _newest_old(folder)
    if step is None:
        whose = "" if reader == HUMAN else " of this chat's"
        raise UserError(
            f"With no id there is no checkpoint or job{whose} to go back to. To undo an edit or a command, "
            "give the id from its reply, or from `checkpoints`."
        )
    return step


def _listed(log: StepLog, step: Step) -> ListedStep:
    changes = log.changes_of(step, _MOST_FILES_LISTED)
    net = [PathChange(path, each[0].before, each[-1].after) for path, each in by_path(changes).items()]
    return ListedStep(step, net, log.count_files(step) if len(changes) == _MOST_FILES_LISTED else len(net))


def _newest_old(folder: Path) -> Step | None:
    if holder := format1.folder_holding(folder):
        whole = (old for old in format1.listed(holder) if old.kind in ("named", "automatic"))
        return next((old.as_step(holder) for old in whole), None)
    return None


@contextmanager
def _log_of(folder: Path) -> Iterator[StepLog | None]:
    root = database.root_holding(folder)
    if root is None:
        yield None
        return
    try:
        with closing(database.connect(root)) as connection:
            yield StepLog(connection)
    except sqlite3.Error as error:
        raise database.explained(root, error) from error
