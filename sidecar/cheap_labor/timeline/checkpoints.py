"""Checkpoints: snapshots that are kept, each with a record of when and why."""

import os
import random
import re
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cheap_labor.base import files, storage
from cheap_labor.base.errors import UserError, log
from cheap_labor.base.phrases import one_line, shortened
from cheap_labor.git.gateway import find_root
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.mask import redact
from cheap_labor.timeline import repair, trees
from cheap_labor.timeline.trees import Snapshot

# An automatic checkpoint goes only when it is past both limits. A named one stays.
KEPT_AUTOMATIC = 200
KEPT_DAYS = 14

# A "backup" holds only the files of one edit. The others hold the whole folder.
Kind = Literal["named", "automatic", "undo", "backup"]

_ID = re.compile(r"[0-9a-f]{8}")
_CHECKPOINTS_A_PRUNE = 32
_OUTCOME = "-outcome"


@dataclass
class Checkpoint:
    """`paths` are covered even if git ignores them: to restore one that the tree lacks is to delete it."""

    id: str
    kind: Kind
    note: str
    created: float
    snapshot: Snapshot
    head: str | None = None
    branch: str | None = None
    paths: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(self.created))
        return f"{self.id}  {when}  {self.kind}  {self.note}".rstrip()


def take(workdir: Workdir, note: str, kind: Kind = "automatic") -> Checkpoint:
    with trees.lock_of(workdir.folder):
        return keep(workdir, trees.of_everything(workdir.folder), note, kind)


def back_up(workdir: Workdir, paths: Collection[str], note: str) -> Checkpoint:
    with trees.lock_of(workdir.folder):
        snapshot = trees.of_files(workdir.folder, paths)
        if snapshot.uncovered:
            raise UserError(f"{snapshot.uncovered[0]} can't be backed up, so it is left alone. Ask the user.")
        return keep(workdir, snapshot, note, "backup", paths)


def keep(
    workdir: Workdir, snapshot: Snapshot, note: str, kind: Kind, paths: Collection[str] = ()
) -> Checkpoint:
    baseline = workdir.project.baseline()
    note = shortened(one_line(redact(note)), 200)
    made = Checkpoint(
        os.urandom(4).hex(), kind, note, time.time(), snapshot, baseline.head, baseline.branch, list(paths)
    )
    # The ref keeps git from pruning the tree.
    files.write_atomically(_ref(workdir.folder, made.id), f"{snapshot.tree}\n".encode())
    storage.save(_records(workdir.folder) / f"{made.id}.json", made)
    if random.randrange(_CHECKPOINTS_A_PRUNE) == 0:
        threading.Thread(target=_prune_or_log, args=[workdir.folder], daemon=True).start()
    workdir.project.changed.emit()
    return made


def listed(folder: Path, most: int | None = None) -> list[Checkpoint]:
    """Newest first."""
    records = sorted(
        _records(folder).glob("*.json"), key=lambda path: files.signature(path) or (0,), reverse=True
    )
    loaded = filter(None, (storage.load(path, Checkpoint) for path in records[:most]))
    return sorted(loaded, key=lambda each: -each.created)


def folder_above(start: Path) -> Path:
    """The nearest folder at or above `start` that has checkpoints, within its repository."""
    top = find_root(start)
    nearby = (folder for folder in (start, *start.parents) if top is None or folder.is_relative_to(top))
    return next((folder for folder in nearby if _records(folder).is_dir()), start)


def backups_since(folder: Path, checkpoint: Checkpoint) -> list[Checkpoint]:
    """Oldest first."""
    newer = (
        path for path in _records(folder).glob("*.json") if path.stat().st_mtime >= checkpoint.created - 2
    )
    loaded = filter(None, (storage.load(path, Checkpoint) for path in newer))
    return sorted(
        (each for each in loaded if each.kind == "backup" and each.created > checkpoint.created),
        key=lambda each: each.created,
    )


def lookup(folder: Path, checkpoint_id: str) -> Checkpoint | None:
    return (
        storage.load(_records(folder) / f"{checkpoint_id}.json", Checkpoint)
        if _ID.fullmatch(checkpoint_id)
        else None
    )


def find(folder: Path, checkpoint_id: str | None) -> Checkpoint:
    """With no id, the newest of the whole folder. An undo is passed over: it holds what was thrown away."""
    if checkpoint_id:
        found = lookup(folder, checkpoint_id.strip())
    else:
        whole = (
            each
            for most in (20, None)
            for each in listed(folder, most)
            if each.kind in ("named", "automatic")
        )
        found = next(whole, None)
    if found is None:
        raise UserError(
            f"There is no checkpoint {one_line(checkpoint_id or 'yet')}. `checkpoints` lists them."
        )
    return found


def keep_outcome(folder: Path, checkpoint: Checkpoint, tree: str) -> None:
    """Keeps `tree`, in which the work begun at `checkpoint` ended, for as long as the checkpoint is kept."""
    files.write_atomically(_ref(folder, checkpoint.id + _OUTCOME), f"{tree}\n".encode())


def prune(folder: Path) -> None:
    with trees.lock_of(folder):
        automatic = [each for each in listed(folder) if each.kind != "named"][KEPT_AUTOMATIC:]
        old = [each for each in automatic if time.time() - each.created > KEPT_DAYS * 86400]
        for checkpoint in old:
            (_records(folder) / f"{checkpoint.id}.json").unlink()
            _ref(folder, checkpoint.id).unlink(missing_ok=True)
            _ref(folder, checkpoint.id + _OUTCOME).unlink(missing_ok=True)
    if old:
        repair.compact(trees.git_of(folder, "index"), trees.directory(folder))


def _prune_or_log(folder: Path) -> None:
    try:
        prune(folder)
    except (UserError, OSError) as error:
        log().warning("old checkpoints of %s weren't dropped: %s", folder, error)


def _records(folder: Path) -> Path:
    return storage.project_state(folder, "checkpoints")


def _ref(folder: Path, checkpoint_id: str) -> Path:
    return trees.directory(folder) / "refs/checkpoints" / checkpoint_id
