"""Undoes what the sandbox can't prevent: it guards only the paths that existed when it started."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from cheap_labor.base import bridge_folder, paths, storage
from cheap_labor.base.errors import UserError
from cheap_labor.codex.confining import grants
from cheap_labor.codex.confining.confinement import GUARDED_BY_CODEX
from cheap_labor.codex.confining.planner import Planner
from cheap_labor.codex.confining.survey import Entry, Findings
from cheap_labor.codex.sweeping import set_aside
from cheap_labor.workbench import git_hooks
from cheap_labor.workbench.bench import Workbench


@dataclass
class Watch:
    """All that a sentry knows. It is stored, so that another process can finish for a killed sidecar.

    `notes` say what the sentry has had to do, and `moved` gives the folder that holds each name set aside.
    """

    job: str
    root: str
    hooks: list[str]
    known: Findings
    worktrees: list[str]
    mount_points: list[str]
    began: float = field(default_factory=time.time)
    notes: list[str] = field(default_factory=list)
    moved: dict[str, str] = field(default_factory=dict)
    is_over: bool = False

    @classmethod
    def begin(cls, job_id: str, bench: Workbench, planner: Planner) -> Self:
        """Before sandboxed code may write."""
        root = bench.folder
        links = [name for name in GUARDED_BY_CODEX if (root / name).is_symlink()]
        if links and sys.platform == "linux":
            raise UserError(
                f"Codex's sandbox can't write in this project while {links[0]} is a link. "
                "Ask the user to make it a real folder."
            )
        bridge_folder.prepare(root, ".gitignore")
        hooks = git_hooks.folder_in_work_tree(bench)
        planner.guard_hooks(frozenset(hooks))
        guarded = [
            f"{folder}/{name}" for folder in (root, *grants.of(root).writable) for name in GUARDED_BY_CODEX
        ]
        absent = [path for path in guarded if not os.path.lexists(path)]
        return cls(job_id, str(root), hooks, planner.look(), _linked_worktrees(root), absent)


class Sentry:
    """Keeps `watch` up to date, and stored at `path`. `look` surveys the project."""

    def __init__(self, watch: Watch, path: Path, look: Callable[[], Findings]) -> None:
        self.watch = watch
        self._path, self._look = path, look
        self._root = Path(watch.root)

    def remove_mount_points(self) -> None:
        """Codex makes empty folders to mount on, and leaves them behind when its command is killed."""
        for path in self.watch.mount_points:
            with suppress(OSError):
                os.rmdir(path)

    def check(self, was_working: Callable[[float], bool] = lambda _: True) -> None:
        """What appeared while no sandboxed code `was_working` is the user's, and stays."""
        watch, now, worktrees = self.watch, self._look(), _linked_worktrees(self._root)
        before = watch.known, watch.worktrees, len(watch.notes)
        self._return_secrets(now)
        users = tuple(set(worktrees).difference(watch.worktrees))
        strays = []
        for name in [name for name, entry in now.guarded.items() if self._is_new(name, entry)]:
            if paths.is_within(f"{self._root}/{name}", users):
                continue
            with suppress(FileNotFoundError):
                if _is_empty_folder(self._root / name):
                    del now.guarded[name]  # harmless for now; Codex makes such mount points itself
                elif was_working((self._root / name).lstat().st_ctime):
                    strays.append(name)
                    del now.guarded[name]
        if strays:
            self._set_aside(sorted(strays))
        watch.known, watch.worktrees = now, worktrees
        if before != (now, worktrees, len(watch.notes)):
            storage.save(self._path, watch)

    def _is_new(self, name: str, entry: Entry) -> bool:
        known = self.watch.known.guarded
        old = known.get(name)
        if old and (old.parent_inode, old.link) == (entry.parent_inode, entry.link):
            return False
        return entry not in known.values()  # else it only moved with its folder

    def _set_aside(self, names: list[str]) -> None:
        kept = set_aside.move(self._root, names)
        self.watch.moved |= dict.fromkeys(names, str(kept))
        self.watch.notes.append(set_aside.note(self._root, names, kept))

    def _return_secrets(self, now: Findings) -> None:
        """A secret whose folder was moved in among the dependencies would no longer be hidden."""
        still_hidden = {entry.inode for entry in now.secrets.values()}
        lost = {
            (os.path.basename(name), entry.inode): name
            for name, entry in self.watch.known.secrets.items()
            if entry.inode not in still_hidden and name not in now.secrets
        }
        for folder, _, names in os.walk(self._root) if lost else ():
            for name in {name for name, _ in lost}.intersection(names):
                if origin := lost.get((name, os.lstat(f"{folder}/{name}").st_ino)):
                    self._put_back(f"{folder}/{name}", origin)

    def _put_back(self, stray: str, origin: str) -> None:
        place = self._root / origin
        if set_aside.is_vacant(place):
            place.parent.mkdir(parents=True, exist_ok=True)
            os.rename(stray, place)
            self.watch.notes.append(
                f"Sandboxed code moved {origin}, which is a secret file. It was put back."
            )
        else:
            self._set_aside([os.path.relpath(stray, self._root)])


def _linked_worktrees(root: Path) -> list[str]:
    """They are registered in `.git`, so a new one can only be the user's."""
    found = []
    for link in root.glob(".git/worktrees/*/gitdir"):
        with suppress(OSError):
            found.append(os.path.realpath((link.parent / os.fsdecode(link.read_bytes()).strip()).parent))
    return sorted(found)


def _is_empty_folder(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir() and os.access(path, os.R_OK) and not os.listdir(path)
