"""Gives a project its own copy of each package file that is a hard link into a shared cache.

pnpm, uv and Bun install that way, so a write to such a file would change it for every other project.
"""

import os
import shutil
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from cheap_labor.base import files
from cheap_labor.base.errors import UserError

# An install changes the folder itself, or one of these in it.
_INSTALL_RECORDS = ("", ".modules.yaml", ".pnpm", ".bun", ".yarn-state.yml")


class HardLinks:
    def __init__(self) -> None:
        self._done: dict[str, list[files.Signature | None]] = {}
        self._lock = threading.Lock()

    def separate(self, folders: Iterable[str]) -> None:
        """A folder of packages is walked again only after an install."""
        with self._lock:
            for folder in folders:
                seen = [files.signature(f"{folder}/{name}") for name in _INSTALL_RECORDS]
                if self._done.get(folder) != seen:
                    _separate(folder)
                    self._done[folder] = seen


def _separate(folder: str) -> None:
    names: dict[tuple[int, int], list[str]] = defaultdict(list)
    try:
        for entry in _files_below(folder):
            status = entry.stat(follow_symlinks=False)
            if status.st_nlink > 1:
                names[status.st_ino, status.st_nlink].append(entry.path)
        for (inode, links), inside in names.items():
            if len(inside) < links:
                for path in inside:
                    _replace_with_copy(path, inode)
    except OSError as error:
        raise UserError(
            f"Files in {folder} are shared with a cache that other projects use, and can't be copied "
            f"({error.strerror}). So nothing may write there, and nothing was run. Use access=read."
        ) from error


def _files_below(top: str) -> Iterator[os.DirEntry[str]]:
    unseen = [top]
    while unseen:
        try:
            entries = list(os.scandir(unseen.pop()))
        except FileNotFoundError:
            continue
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                unseen.append(entry.path)
            elif entry.is_file(follow_symlinks=False):
                yield entry


def _replace_with_copy(path: str, inode: int) -> None:
    """Works from descriptors, as a running command could swap a part of `path` for a link."""
    name, copy = os.path.basename(path), files.temporary_beside(Path(path)).name
    folder = os.open(os.path.dirname(path), os.O_RDONLY | os.O_DIRECTORY)

    def opener(file: str, flags: int) -> int:
        return os.open(file, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600, dir_fd=folder)

    try:
        with open(name, "rb", opener=opener) as source:
            status = os.fstat(source.fileno())
            if status.st_ino != inode:
                return
            with open(copy, "xb", opener=opener) as target:
                try:
                    shutil.copyfileobj(source, target)
                    target.flush()
                    os.chmod(target.fileno(), status.st_mode)
                    os.utime(target.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))
                    os.replace(copy, name, src_dir_fd=folder, dst_dir_fd=folder)
                except OSError:
                    os.unlink(copy, dir_fd=folder)
                    raise
    finally:
        os.close(folder)
