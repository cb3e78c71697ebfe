"""Finds what matters to the sandbox in a folder: above all, the files to hide and those to keep read-only.

The sandbox takes only exact paths. base/sensitive.py has the names.
Ignored folders count too: that is where `.env` files live. A folder is listed again only when it changed.
"""

import os
import threading
from dataclasses import dataclass, field
from pathlib import Path

from cheap_labor.base import files, sensitive
from cheap_labor.sandbox.tool_folders import MANIFESTS

# Other people's code. A `cacert.pem` there is no secret of the user's, and hiding it breaks the package.
_PACKAGE_FOLDERS = ("node_modules", "site-packages")
DEPENDENCY_FOLDERS = frozenset({*_PACKAGE_FOLDERS, "__pycache__"})


@dataclass(frozen=True)
class Entry:
    inode: int
    parent_inode: int
    link: str | None


@dataclass
class SensitivePaths:
    secrets: dict[str, Entry] = field(default_factory=dict)
    guarded: dict[str, Entry] = field(default_factory=dict)
    venvs: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    sockets: list[str] = field(default_factory=list)
    manifests: list[str] = field(default_factory=list)


@dataclass
class _FolderContents(SensitivePaths):
    folders: list[str] = field(default_factory=list)


class SensitiveScan:
    def __init__(self, root: Path, hooks: frozenset[str] = frozenset()) -> None:
        """`hooks` are the case-folded paths of git's hook scripts, which may have any name."""
        self.hooks = hooks
        self._root = str(root)
        self._listings: dict[str, tuple[files.Signature, _FolderContents]] = {}
        self._lock = threading.Lock()

    def look(self) -> SensitivePaths:
        found, unseen = SensitivePaths(), [""]
        with self._lock:
            known, self._listings = self._listings, {}
            while unseen:
                folder = unseen.pop()
                seen = files.signature(f"{self._root}/{folder}")
                if seen is None:
                    continue
                settled = files.is_settled(seen)
                seen_before, listing = known.get(folder, (None, None))
                if listing is None or seen_before != seen:
                    listing = self._list(folder, inode=seen.inode)
                if settled:
                    self._listings[folder] = seen, listing
                found.secrets |= listing.secrets
                found.guarded |= listing.guarded
                found.venvs += listing.venvs
                found.packages += listing.packages
                found.sockets += listing.sockets
                found.manifests += listing.manifests
                unseen += listing.folders
        return found

    def _list(self, folder: str, inode: int) -> _FolderContents:
        listing = _FolderContents()
        covered = self._is_guarded(folder)
        try:
            for child in list(os.scandir(f"{self._root}/{folder}")):
                name, path = child.name, folder + child.name
                if not covered and self._is_guarded(path):
                    listing.guarded[path] = _entry(child, inode)
                if name in MANIFESTS:
                    listing.manifests.append(name)
                if child.is_dir(follow_symlinks=False):
                    if name in _PACKAGE_FOLDERS:
                        listing.packages.append(path)
                    elif name not in DEPENDENCY_FOLDERS and not sensitive.is_inside_git(name):
                        listing.folders.append(path + "/")
                elif sensitive.is_secret_file(name) and not os.path.isdir(child):
                    listing.secrets[path] = _entry(child, inode)
                elif name == "pyvenv.cfg":
                    listing.venvs.append(folder)
                elif not child.is_file(follow_symlinks=False) and Path(child).is_socket():
                    listing.sockets.append(path)
        except PermissionError:
            # Its owner could make it readable from inside the sandbox, so all of it is hidden.
            listing.secrets[folder.rstrip("/")] = Entry(inode, 0, None)
        except (FileNotFoundError, NotADirectoryError):
            pass
        return listing

    def _is_guarded(self, path: str) -> bool:
        return (
            bool(sensitive.protected_name(path))
            or sensitive.runs_unasked(path)
            or path.casefold() in self.hooks
        )


def _entry(child: os.DirEntry[str], parent_inode: int) -> Entry:
    return Entry(child.inode(), parent_inode, os.readlink(child) if child.is_symlink() else None)
