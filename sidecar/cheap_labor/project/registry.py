"""The open projects. Each is made on first use and let go when long unused."""

import os
import threading
import time
from collections.abc import Mapping
from pathlib import Path

from cheap_labor.base import files, paths
from cheap_labor.evidence import artifact
from cheap_labor.git.gateway import find_root
from cheap_labor.project.project import Project

_UNUSED_SECONDS = 15 * 60
_MOST_UNWATCHED = 24


class Projects:
    def __init__(self) -> None:
        self._open: dict[tuple[Path, Path | None, object], Project] = {}
        self._lock = threading.Lock()

    def open(self, folder: Path, env: Mapping[str, str] | None = None) -> Project:
        """The project that holds the real folder `folder`. `env` is the calling door's."""
        env = env or {}
        chosen = None
        if path := env.get("WORKSPACE_JSON_PATH"):
            chosen = folder / os.path.expanduser(path)
        if start := env.get("WORKSPACE_JSON_ROOT"):
            folder = paths.existing_folder(start, folder)
        top = find_root(folder)
        root = top or next((above for above in (folder, *folder.parents) if artifact.locate(above)), folder)
        # The inode tells a new clone from an old one at the same path.
        marker = files.signature(f"{root}/.git") if top else None
        identity = root, chosen, marker and marker.inode
        with self._lock:
            project = self._open.get(identity)
            is_new = project is None
            if project is None:
                project = self._open[identity] = Project(root, top is not None, chosen)
            project.last_used = time.monotonic()
        if is_new:
            self.release_unused()
        return project

    def listed(self) -> list[Project]:
        return list(self._open.values())

    def release_unused(self) -> None:
        with self._lock:
            unwatched = [item for item in self._open.items() if not item[1].watcher.is_active]
            unwatched.sort(key=lambda item: -item[1].last_used)
            for rank, (identity, project) in enumerate(unwatched):
                if rank >= _MOST_UNWATCHED or time.monotonic() - project.last_used > _UNUSED_SECONDS:
                    self._open.pop(identity).close()

    def close(self) -> None:
        for project in self.listed():
            project.close()
