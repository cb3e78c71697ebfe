"""Walks a project's folders again and again, listing only those that have changed."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from cheap_labor.base import files


class _HasFolders(Protocol):
    @property
    def folders(self) -> Sequence[str]: ...


Listing = TypeVar("Listing", bound=_HasFolders)


class FolderWalk(Generic[Listing]):
    """`list_folder` gets a folder's path, which is empty or ends in a slash, and its inode.

    The `folders` of what it returns are walked next.
    """

    def __init__(self, root: Path, list_folder: Callable[[str, int], Listing]) -> None:
        self._root, self._list_folder = str(root), list_folder
        self._kept: dict[str, tuple[files.Signature, Listing]] = {}
        self._lock = threading.Lock()

    def listings(self) -> list[Listing]:
        found, unseen = [], [""]
        with self._lock:
            known, self._kept = self._kept, {}
            while unseen:
                folder = unseen.pop()
                seen = files.signature(f"{self._root}/{folder}")
                if seen is None:
                    continue
                seen_before, listing = known.get(folder, (None, None))
                if listing is None or seen_before != seen:
                    is_settled = files.is_settled(seen)
                    listing = self._list_folder(folder, seen.inode)
                    if is_settled:
                        self._kept[folder] = seen, listing
                else:
                    self._kept[folder] = seen, listing
                found.append(listing)
                unseen += listing.folders
        return found
