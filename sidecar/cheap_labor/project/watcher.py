"""Watches a project's files: not what git ignores, but always our own folders and git's refs."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from cheap_labor.base import bridge_folder, paths
from cheap_labor.base.errors import UserError, log
from cheap_labor.git.gateway import Git

_ALWAYS_WATCHED = {bridge_folder.NAME, ".agents"}
_GIT_FILES = ("HEAD", "MERGE_HEAD", "index", "packed-refs", "config", "shallow", "refs", "reftable")
_POLL_SECONDS = 2.0
_QUIET_MS, _LONGEST_BATCH_MS, _FIRST_REPORT_MS = 15, 200, 250
_FLOOD, _LONGEST_HOLD_SECONDS = 50, 30
# Git walks its whole index for each name. Any names past these are taken to matter.
_MOST_ASKED = 100
# FSEvents watches a whole tree at no cost. With inotify each folder takes one of a limited number.
_WHOLE_TREE = sys.platform == "darwin"

Event = TypeVar("Event")


class Watcher:
    """Runs while anyone has acquired it. `note` says why, if it has fallen back to polling."""

    def __init__(
        self, root: Path, git: Git | None, extra_file: Path | None, on_change: Callable[[], None]
    ) -> None:
        self.note: str | None = None
        self._root, self._git, self._extra_file, self._on_change = root, git, extra_file, on_change
        self._users = 0
        self._stop = threading.Event()
        self._lock = threading.Lock()

    @property
    def is_active(self) -> bool:
        return self._users > 0

    def acquire(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._stop = threading.Event()
                threading.Thread(target=self._run, args=(self._stop,), name="watcher", daemon=True).start()

    def release(self) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._stop.set()

    def _run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                self._watch_until_folders_change(stop)
            except FileNotFoundError:
                stop.wait(0.05 if self._root.is_dir() else _POLL_SECONDS)
                self._on_change()
            except (OSError, RuntimeError, ValueError, UserError) as error:
                if self.note is None:
                    log().warning("can't watch %s: %s", self._root, error)
                self.note = (
                    f"Files can't be watched ({error}), so they are checked every {_POLL_SECONDS:g} s."
                )
                for _ in range(15):
                    self._on_change()
                    stop.wait(_POLL_SECONDS)

    def _watch_until_folders_change(self, stop: threading.Event) -> None:
        import watchfiles

        ignored = self._ignored_paths()
        folders = set(self._folders(ignored))
        tops = {str(self._root), *self._git_folders()}
        is_new = True
        watched = tops | self._extra_folders() if _WHOLE_TREE else folders
        batches = watchfiles.watch(
            *watched,
            watch_filter=None,
            recursive=_WHOLE_TREE,
            step=_QUIET_MS,
            debounce=_LONGEST_BATCH_MS,
            rust_timeout=_FIRST_REPORT_MS,
            yield_on_timeout=True,
            stop_event=stop,
            ignore_permission_denied=True,
            raise_interrupt=False,
        )
        for batch in self._joined_while_git_works(batches):
            self.note = None
            events = {path for change, path in batch if change.name != "modified" or path not in folders}
            touched = self._relevant(events, ignored)
            # The first report also stands for whatever changed while the watches were being set.
            if touched or is_new:
                self._on_change()
            if is_new and not folders >= set(self._folders(ignored)):
                return
            is_new = False
            if any(path in folders or path.endswith("/.gitignore") or _is_folder(path) for path in touched):
                return

    def _joined_while_git_works(self, batches: Iterable[set[Event]]) -> Iterator[set[Event]]:
        """Holds back a flood of events for as long as git has its index locked.

        Half of a large checkout is slow to judge, and would show denials that pass by themselves.
        """
        held: set[Event] = set()
        deadline = 0.0
        for batch in batches:
            if not held:
                deadline = time.monotonic() + _LONGEST_HOLD_SECONDS
            held |= batch
            is_flood = bool(batch) and len(held) >= _FLOOD and time.monotonic() < deadline
            if not (is_flood and self._git and (self._git.directories[0] / "index.lock").exists()):
                yield held
                held = set()

    def _ignored_paths(self) -> set[str]:
        if self._git is None:
            return {"node_modules", ".venv"}
        return {path.rstrip("/") for path in self._git.ignored() if not _is_always_watched(path)}

    def _folders(self, ignored: set[str]) -> Iterator[str]:
        for folder, below, _ in os.walk(self._root):
            yield folder
            key = paths.relative(self._root, folder)
            prefix = f"{key}/" if key else ""
            is_nested = bool(key) and os.path.lexists(f"{folder}/.git")
            below[:] = [
                name for name in below if not is_nested and name != ".git" and prefix + name not in ignored
            ]
        for directory in self._git_folders():
            yield directory
            for name in ("refs", "reftable"):
                yield from (folder for folder, _, _ in os.walk(f"{directory}/{name}"))
        yield from self._extra_folders()

    def _git_folders(self) -> set[str]:
        return set(map(str, self._git.directories)) if self._git else set()

    def _extra_folders(self) -> set[str]:
        if self._extra_file and self._extra_file.parent.is_dir():
            return {str(self._extra_file.parent)}
        return set()

    def _relevant(self, events: set[str], ignored: set[str]) -> list[str]:
        relevant, unknown = [], {}
        root, git_folders = str(self._root), self._git_folders()
        for path in events:
            in_git = [name for folder in git_folders if (name := paths.relative(folder, path))]
            key = paths.relative(root, path)
            if in_git:
                is_state = any(name.split("/")[0] in _GIT_FILES for name in in_git)
                if is_state and not path.endswith(".lock"):
                    relevant.append(path)
            elif not key or _is_always_watched(key):
                if key is not None or path == str(self._extra_file):
                    relevant.append(path)
            elif not paths.is_below(key, ignored):
                unknown[key] = path
        if unknown and self._git:
            ignored |= self._git.ignored_among(sorted(unknown, key=len)[:_MOST_ASKED])
        return relevant + [path for key, path in unknown.items() if not paths.is_below(key, ignored)]


def _is_always_watched(key: str) -> bool:
    return not _ALWAYS_WATCHED.isdisjoint(key.split("/"))


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)
