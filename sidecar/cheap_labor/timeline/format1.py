"""The checkpoints and backups that 0.2.0 made: a JSON record each, and its tree in a git directory of ours.

They are read where they lie, and never changed.
"""

import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from cheap_labor.base import storage
from cheap_labor.timeline.database import DamagedStore
from cheap_labor.timeline.steps import UNKNOWN, GitState, Step, StepKind
from cheap_labor.timeline.versions import Version

if TYPE_CHECKING:
    from git import Repo

    from cheap_labor.timeline.contents import Contents

_ID = re.compile(r"[0-9a-f]{8}")


@dataclass
class SavedTree:
    """`uncovered` existed but isn't in the tree. Git keeps only the executable bit; the rest is here."""

    tree: str
    uncovered: list[str] = field(default_factory=list)
    nested: list[str] = field(default_factory=list)
    usual_mode: int = 0o100644
    modes: dict[str, int] = field(default_factory=dict)

    def mode_of(self, path: str, git_mode: int) -> int:
        if stat.S_ISLNK(git_mode):
            return stat.S_IFLNK
        executable = self.usual_mode | (self.usual_mode & 0o444) >> 2
        return self.modes.get(path) or (executable if git_mode & 0o100 else self.usual_mode)


@dataclass
class OldCheckpoint:
    """A "backup" holds only `paths`. The other kinds hold all that git didn't ignore, and `paths` too."""

    id: str
    kind: str
    note: str
    created: float
    snapshot: SavedTree
    head: str | None = None
    branch: str | None = None
    paths: list[str] = field(default_factory=list)

    def as_step(self, folder: Path) -> Step:
        git = GitState(self.head, self.branch, self.created)
        kind: StepKind = "checkpoint" if self.kind == "named" else "earlier"
        return Step(0, self.id, UNKNOWN, kind, self.note, None, folder, self.created, 0, git)


def lookup(folder: Path, checkpoint_id: str) -> OldCheckpoint | None:
    if not _ID.fullmatch(checkpoint_id):
        return None
    return storage.load(_records(folder) / f"{checkpoint_id}.json", OldCheckpoint)


def listed(folder: Path) -> list[OldCheckpoint]:
    """Newest first."""
    loaded = (storage.load(path, OldCheckpoint) for path in _records(folder).glob("*.json"))
    return sorted(filter(None, loaded), key=lambda each: -each.created)


def folder_holding(start: Path) -> Path | None:
    """The nearest folder at or above `start` that has any."""
    return next((folder for folder in (start, *start.parents) if _records(folder).is_dir()), None)


def versions(folder: Path, saved: SavedTree, contents: "Contents") -> dict[str, Version]:
    """The tree's files by absolute path. What `contents` lacks of them is copied there."""
    from git import Blob, Tree

    found = {}
    with _store(folder) as store:
        for blob in Tree(store, bytes.fromhex(saved.tree), path="").traverse():
            if isinstance(blob, Blob):
                if contents.size(blob.hexsha) is None:
                    stream = blob.data_stream
                    if contents.save_stream(stream.read, stream.size) != blob.hexsha:
                        raise ValueError(f"{blob.path} can't be read back")
                name = str(blob.path)
                found[f"{folder}/{name}"] = Version(blob.hexsha, saved.mode_of(name, blob.mode))
    return found


@contextmanager
def _store(folder: Path) -> Iterator["Repo"]:
    from git import GitError, Repo  # slow to import

    directory = storage.project_state(folder, "checkpoints.git")
    try:
        with Repo(directory) as store:
            store.git.update_environment(GIT_DIR=str(directory))  # it isn't marked as bare
            yield store
    except (GitError, ValueError) as error:
        raise DamagedStore(f"That checkpoint, in {directory}, is damaged: {error}") from error


def _records(folder: Path) -> Path:
    return storage.project_state(folder, "checkpoints")
