"""The empty folders, such as `.agents`, on which Codex mounts so that sandboxed code can't create them."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cheap_labor.sandbox.policy import is_empty_folder


class MountPoints:
    def __init__(self, places: Iterable[str]) -> None:
        self._places = list(places)
        self._held: dict[str, int] = {}

    def hold(self) -> None:
        """For a process that has started. An open folder keeps its inode, so no other can pass for it."""
        for place in self._places:
            if place not in self._held and is_empty_folder(Path(place)):
                with suppress(OSError):
                    self._held[place] = os.open(place, os.O_RDONLY | os.O_DIRECTORY)

    def shields(self, place: Path) -> bool:
        """Whether only the user can have written there. macOS guards the path itself, with no folder."""
        if sys.platform == "darwin":
            return str(place) in self._places
        return str(place) in self._held and str(place) not in self.removed()

    def removed(self) -> list[str]:
        """Those that were deleted from outside, as by `git clean`, which also ends the mount."""
        return [place for place, folder in self._held.items() if not _is_at(place, folder)]

    def close(self, *, delete: bool) -> None:
        """Codex leaves them behind when its command is killed."""
        while self._held:
            os.close(self._held.popitem()[1])
        if delete:
            for place in self._places:
                with suppress(OSError):
                    os.rmdir(place)


def _is_at(place: str, folder: int) -> bool:
    try:
        return os.path.samestat(os.lstat(place), os.fstat(folder))
    except OSError:
        return False
