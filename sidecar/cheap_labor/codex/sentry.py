"""Undoes what the sandbox can't prevent: it guards only the paths that existed when it started."""

import os
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from cheap_labor.base import bridge_folder, storage, wording
from cheap_labor.base.errors import UserError
from cheap_labor.codex import grants, toolchains
from cheap_labor.codex.confinement import GUARDED_BY_CODEX, Planner
from cheap_labor.codex.survey import Entry, Findings
from cheap_labor.workbench import git_hooks
from cheap_labor.workbench.bench import Workbench


class Sentry:
    """Made before sandboxed code may write. `notes` says what it has had to do since."""

    def __init__(self, bench: Workbench, planner: Planner) -> None:
        links = [name for name in GUARDED_BY_CODEX if (bench.folder / name).is_symlink()]
        if links and sys.platform == "linux":
            raise UserError(
                f"Codex's sandbox can't write in this project while {links[0]} is a link. "
                "Ask the user to make it a real folder."
            )
        self.notes: list[str] = []
        self._root = bench.folder
        self._planner = planner
        bridge_folder.prepare(bench.folder, ".gitignore")
        planner.guard_hooks(frozenset(git_hooks.folder_in_work_tree(bench)))
        self._known = planner.look()
        self._worktrees = self._linked_worktrees()
        self._mount_points = [
            path
            for folder in (bench.folder, *map(Path, grants.of(bench.folder).writable))
            for name in GUARDED_BY_CODEX
            if not os.path.lexists(path := folder / name)
        ]

    def close(self) -> None:
        """Codex makes empty folders to mount on, and leaves them behind when its command is killed."""
        for path in self._mount_points:
            with suppress(OSError):
                path.rmdir()

    def check(self, was_working: Callable[[float], bool] = lambda _: True) -> None:
        """What appeared while no sandboxed code `was_working` is the user's, and stays."""
        now = self._planner.look()
        self._return_secrets(now)
        earlier, self._worktrees = self._worktrees, self._linked_worktrees()
        users = tuple(self._worktrees - earlier)
        strays = []
        for name in [name for name, entry in now.guarded.items() if self._is_new(name, entry)]:
            if toolchains.is_below(f"{self._root}/{name}", users):
                continue
            with suppress(FileNotFoundError):
                if _is_empty_folder(self._root / name):
                    del now.guarded[name]  # harmless for now; Codex makes such mount points itself
                elif was_working((self._root / name).lstat().st_ctime):
                    strays.append(name)
                    del now.guarded[name]
        self._set_aside(strays)
        self._known = now

    def _linked_worktrees(self) -> set[str]:
        """They are registered in `.git`, so a new one can only be the user's."""
        found = set()
        for link in self._root.glob(".git/worktrees/*/gitdir"):
            with suppress(OSError):
                found.add(os.path.realpath((link.parent / os.fsdecode(link.read_bytes()).strip()).parent))
        return found

    def _is_new(self, name: str, entry: Entry) -> bool:
        old = self._known.guarded.get(name)
        if old and (old.parent_inode, old.link) == (entry.parent_inode, entry.link):
            return False
        return entry not in self._known.guarded.values()  # else it only moved with its folder

    def _set_aside(self, names: list[str]) -> None:
        stamp = time.strftime("%Y%m%d-%H%M%S-") + os.urandom(2).hex()
        kept = storage.project_state(self._root, "set-aside", stamp)
        for name in names:
            (kept / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self._root / name, kept / name)
        if names:
            self.notes.append(
                f"{wording.listed(names)} appeared while sandboxed code ran, and git, Codex or an editor "
                f"would act on it unasked. It was moved to {kept}, so tell the user: it may be their own."
            )

    def _return_secrets(self, now: Findings) -> None:
        """A secret whose folder was moved in among the dependencies would no longer be hidden."""
        still_hidden = {entry.inode for entry in now.secrets.values()}
        lost = {
            (os.path.basename(name), entry.inode): name
            for name, entry in self._known.secrets.items()
            if entry.inode not in still_hidden and name not in now.secrets
        }
        for folder, _, names in os.walk(self._root) if lost else ():
            for name in {name for name, _ in lost}.intersection(names):
                if origin := lost.get((name, os.lstat(f"{folder}/{name}").st_ino)):
                    self._put_back(f"{folder}/{name}", origin)

    def _put_back(self, stray: str, origin: str) -> None:
        place = self._root / origin
        if place.resolve() == place and not place.exists():
            place.parent.mkdir(parents=True, exist_ok=True)
            os.rename(stray, place)
            self.notes.append(f"Sandboxed code moved {origin}, which is a secret file. It was put back.")
        else:
            self._set_aside([os.path.relpath(stray, self._root)])


def _is_empty_folder(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir() and os.access(path, os.R_OK) and not os.listdir(path)
