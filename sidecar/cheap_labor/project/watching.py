"""Watches a project's files: not what git ignores, but always our own folders and git's refs."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from cheap_labor.base import bridge_folder, paths
from cheap_labor.base.errors import UserError, log
from cheap_labor.base.git import Git, join_paths, split_paths

_ALWAYS_WATCHED = (bridge_folder.NAME, ".agents")
_GIT_FILES = ("HEAD", "MERGE_HEAD", "index", "packed-refs", "config", "shallow", "refs", "reftable")
_POLL_SECONDS = 2.0
_QUIET_MS, _LONGEST_BATCH_MS, _FIRST_REPORT_MS = 15, 200, 250
# FSEvents watches a whole tree at no cost. With inotify each folder takes one of a limited number.
_WHOLE_TREE = sys.platform == "darwin"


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
        tops = {str(self._root), *map(str, self._git.directories if self._git else ())}
        is_new = True
        for batch in watchfiles.watch(
            *(tops | self._extra_folders() if _WHOLE_TREE else folders),
            watch_filter=None,
            recursive=_WHOLE_TREE,
            step=_QUIET_MS,
            debounce=_LONGEST_BATCH_MS,
            rust_timeout=_FIRST_REPORT_MS,
            yield_on_timeout=True,
            stop_event=stop,
            ignore_permission_denied=True,
            raise_interrupt=False,
        ):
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
        for directory in set(self._git.directories) if self._git else ():
            yield str(directory)
            for name in ("refs", "reftable"):
                yield from (folder for folder, _, _ in os.walk(directory / name))
        yield from self._extra_folders()

    def _extra_folders(self) -> set[str]:
        return (
            {str(self._extra_file.parent)} if self._extra_file and self._extra_file.parent.is_dir() else set()
        )

    def _relevant(self, events: set[str], ignored: set[str]) -> list[str]:
        relevant, unknown = [], {}
        for path in events:
            in_git = [paths.relative(folder, path) for folder in (self._git.directories if self._git else ())]
            key = paths.relative(self._root, path)
            if any(in_git):
                is_state = any(name and name.split("/")[0] in _GIT_FILES for name in in_git)
                relevant += [path] if is_state and not path.endswith(".lock") else []
            elif not key or _is_always_watched(key):
                relevant += [path] if key is not None or path == str(self._extra_file) else []
            elif ignored.isdisjoint([key, *map(str, Path(key).parents)]):
                unknown[key] = path
        if unknown and self._git:
            # `./` keeps a name that starts with a colon from being read as pathspec magic.
            request = join_paths([f"./{key}" for key in unknown])
            literal = {"GIT_LITERAL_PATHSPECS": "0"}
            answer = self._git.run(
                "check-ignore", "-z", "--stdin", stdin=request, ok=(0, 1, 128), env=literal
            )
            ignored.update(key[2:] for key in split_paths(answer))
        return relevant + [path for key, path in unknown.items() if key not in ignored]


def _is_always_watched(key: str) -> bool:
    return any(name in _ALWAYS_WATCHED for name in key.split("/"))


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)
