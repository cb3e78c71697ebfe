"""A project's own layer over the user's caches. Its commands read what is there, and write to the layer."""

import os
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from cheap_labor.base import files, paths, storage
from cheap_labor.base.errors import log
from cheap_labor.process.namespace import Namespace
from cheap_labor.sandbox import toolchains
from cheap_labor.sandbox.bubblewrap import Mount

_UNUSED_SECONDS = 30 * 24 * 3600


def forget_unused() -> None:
    for layer in storage.state_path("caches").glob("*"):
        with suppress(OSError):
            if time.time() - layer.stat().st_mtime > _UNUSED_SECONDS:
                _delete(layer)


def forget_all() -> None:
    for layer in storage.state_path("caches").glob("[0-9a-f]" * 16):
        _delete(layer)


def _delete(layer: Path) -> None:
    # Go's modules and an overlay's work folder are read-only.
    for folder, below, _ in os.walk(layer):
        for name in below:
            if not os.path.islink(path := f"{folder}/{name}"):
                os.chmod(path, 0o700)
    shutil.rmtree(layer)


class CacheLayer:
    def __init__(self, root: Path, namespace: Namespace) -> None:
        from filelock import FileLock

        folder = storage.state_path("caches", storage.project_state(root).name)
        (folder / "empty").mkdir(parents=True, exist_ok=True)
        os.utime(folder)
        self._folder = os.path.realpath(folder)
        self._namespace = namespace
        self._mounted: dict[str, int] = {}
        self._lock = FileLock(folder / "lock", thread_local=False)

    def mounts(self, downloads: Collection[str], private: Collection[str]) -> list[Mount] | None:
        """What to mount in the sandbox, or None where the system allows no overlay.

        The `downloads` show the user's files. The `private` folders begin empty.
        """
        # Only the outermost are given to bubblewrap, which would follow a link planted on the way to another.
        tops = toolchains.outermost([*downloads, *private])
        try:
            # Two overlays can't share a layer, and `doctor` builds a sandbox beside the sidecar's.
            if not self._lock.is_locked:
                self._lock.acquire(blocking=False)
            for top in tops:
                os.makedirs(self._part("view", top), exist_ok=True)
            for cache in downloads:
                top = next(each for each in tops if paths.is_within(cache, [each]))
                self._overlay(cache, self._part("view", top) + cache.removeprefix(top))
        except OSError as error:
            log().debug("caches are read-only in the sandbox, as no overlay can be mounted: %s", error)
            return None
        return [Mount(self._part("view", top), top) for top in tops]

    def refresh(self) -> None:
        """Has the overlays notice what the user has downloaded since."""
        if self._mounted:
            self._namespace.refresh_overlays()

    def close(self) -> None:
        self._lock.release()

    def _overlay(self, cache: str, view: str) -> None:
        lower = cache if os.path.isdir(cache) else f"{self._folder}/empty"
        inode = os.stat(lower).st_ino
        if self._mounted.get(view) != inode:
            self._namespace.mount_overlay(lower, self._part("upper", cache), self._part("work", cache), view)
            self._mounted[view] = inode

    def _part(self, kind: str, cache: str) -> str:
        return f"{self._folder}/{kind}/{files.digest_of(os.fsencode(cache))[:16]}"
