"""Changes several files at once, or none of them."""

import os
import shutil
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cheap_labor.base import bridge_folder, files, storage
from cheap_labor.base.errors import UserError
from cheap_labor.project.workdir import Workdir

# Waiting for the disk after each of thousands of files would take minutes.
_MOST_SYNCED = 200
# A crash may leave a staged copy of a secret file behind. With this ending it stays masked and hidden.
_AS_SECRET = ".key"


@dataclass(frozen=True)
class Write:
    """None as `content` deletes. `mode` is a whole `st_mode`; for a link, `content` is its target."""

    path: str
    content: bytes | None
    mode: int | None = None


@dataclass
class _Pending:
    pid: int
    saved_as: str


def apply(workdir: Workdir, writes: Sequence[Write], saved_as: str) -> None:
    """`saved_as` is the checkpoint that holds what is about to be replaced."""
    staging = bridge_folder.prepare(workdir.folder, "staging")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(mode=0o700)
    undo: list[Callable[[], object]] = []
    ordered = list(enumerate(sorted(writes, key=lambda write: write.content is not None)))
    current = ""
    try:
        # All that takes disk space comes first. What follows is renames, which can be taken back.
        for number, write in ordered:
            current = write.path
            _stage(
                workdir.folder / current,
                write,
                staging / f"{number}.new{_AS_SECRET}",
                staging / f"{number}.old{_AS_SECRET}",
                len(writes) <= _MOST_SYNCED,
            )
        storage.save(_marker(workdir), _Pending(os.getpid(), saved_as))
        for number, write in ordered:
            current = write.path
            _swap(
                workdir.folder,
                write,
                staging / f"{number}.new{_AS_SECRET}",
                staging / f"{number}.old{_AS_SECRET}",
                undo,
            )
    except OSError as error:
        for step in reversed(undo):
            step()
        _marker(workdir).unlink(missing_ok=True)
        raise UserError(f"{current} can't be written: {error.strerror}. No file was changed.") from error
    else:
        _marker(workdir).unlink()
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        workdir.project.changed.emit()


def interruption(workdir: Workdir) -> str | None:
    """Says, once, that a sidecar died in the middle of `apply`."""
    pending = storage.load(_marker(workdir), _Pending)
    if pending is None or pending.pid == os.getpid():
        return None
    _marker(workdir).unlink(missing_ok=True)
    return (
        "The sidecar stopped while it was changing files, so that change may be half made. "
        f'Nothing is lost: rollback(id="{pending.saved_as}") restores the files as they were before it.'
    )


def _marker(workdir: Workdir) -> Path:
    return storage.project_state(workdir.folder, "pending.json")


def _stage(target: Path, write: Write, new: Path, old: Path, durable: bool) -> None:
    if target.is_symlink() or target.is_file():
        shutil.copy2(target, old, follow_symlinks=False)
    if write.content is not None and stat.S_ISLNK(write.mode or 0):
        new.symlink_to(os.fsdecode(write.content))
    elif write.content is not None:
        files.write_new(
            new, write.content, None if write.mode is None else stat.S_IMODE(write.mode), durable=durable
        )


def _swap(folder: Path, write: Write, new: Path, old: Path, undo: list[Callable[[], object]]) -> None:
    target = folder / write.path
    above = [folder / parent for parent in Path(write.path).parents[:-1]]
    if write.content is None:
        target.unlink()
        undo.append(partial(shutil.move, old, target))
        with suppress(OSError):
            for emptied in above:
                mode = stat.S_IMODE(emptied.stat().st_mode)
                emptied.rmdir()
                undo.append(partial(emptied.mkdir, mode))
        return
    for needed in reversed(above):
        if needed.is_symlink() or not needed.is_dir():
            needed.mkdir()
            undo.append(needed.rmdir)
    if target.is_dir() and not target.is_symlink():
        for empty, _, _ in os.walk(target, topdown=False):
            os.rmdir(empty)
            undo.append(partial(os.mkdir, empty))
    os.replace(new, target)
    undo.append(partial(os.replace, old, target) if os.path.lexists(old) else target.unlink)
