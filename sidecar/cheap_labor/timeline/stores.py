"""The timelines on this machine, as folders: their sizes, and deleting those of projects long gone."""

import os
import time
from contextlib import suppress
from pathlib import Path

from cheap_labor.base import files, storage
from cheap_labor.timeline import database

# A disk that isn't plugged in looks like a deleted project, so this is long.
KEPT_DAYS = 90


def sizes() -> dict[str, int]:
    """Bytes on disk, by project. What only 0.2.0 saved goes by its folder in our state."""
    folders = sorted(storage.state_path("projects").glob("*"))
    return {_root_of(folder) or str(folder): size for folder in folders if (size := _size(folder))}


def roots_inside(outer: Path) -> list[Path]:
    """The projects below `outer` that have a timeline, outermost first."""
    stored = storage.state_path("projects").glob(f"*/{database.FILE_NAME}")
    roots = map(Path, filter(None, (_root_of(file.parent) for file in stored)))
    return sorted(root for root in roots if outer in root.parents)


def delete_abandoned() -> None:
    for folder in storage.state_path("projects").glob("*"):
        root, marker = _root_of(folder), folder / "missing-since"
        with suppress(OSError):
            if root is None or os.path.isdir(root):
                marker.unlink(missing_ok=True)
            elif not marker.exists():
                marker.touch()
            elif time.time() - marker.stat().st_mtime > KEPT_DAYS * 86400:
                files.delete(folder)


def _root_of(folder: Path) -> str | None:
    with suppress(OSError):
        return os.fsdecode((folder / "root").read_bytes())
    return None


def _size(folder: Path) -> int:
    saved = [*folder.glob("*.db*"), *folder.glob("checkpoints.git/**/*")]
    return sum(seen.size for seen in map(files.signature, saved) if seen)
