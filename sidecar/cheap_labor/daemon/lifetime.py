"""When the sidecar ends: when told to, when long idle, or when a newer version is installed."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

import anyio

import cheap_labor
from cheap_labor.base import files, settings
from cheap_labor.state import SidecarState


class Lifetime:
    def __init__(self, sidecar: SidecarState) -> None:
        self.started = time.time()
        self.ended = anyio.Event()
        self.reason = ""
        self.connections: dict[str, int] = {}
        self._sidecar = sidecar
        self._last_used = time.time()
        self._installed = _installation()
        self._is_outdated = False
        self._pause = anyio.CancelScope()

    def end(self, reason: str) -> None:
        self.reason = self.reason or reason
        self.ended.set()

    def admits(self, client_version: str) -> bool:
        """False if this sidecar is making way. It never does so under a job or a running call."""
        self._is_outdated |= _numbers(client_version) > _numbers(cheap_labor.__version__)
        self._end_if_outdated()
        if self._is_outdated:
            self._pause.cancel()
        return not self.ended.is_set()

    @contextmanager
    def connected(self, door: str) -> Iterator[None]:
        self.connections[door] = self.connections.get(door, 0) + 1
        try:
            yield
        finally:
            self.connections[door] -= 1
            self._last_used = time.time()

    async def review(self) -> None:
        """Ends the sidecar if it is time to, then pauses until the next look is due."""
        self._end_if_outdated()
        if any(self.connections.values()) or self._is_working():
            self._last_used = time.time()
        limit = settings.current().idle_minutes * 60
        if time.time() - max([self._last_used, *self._sidecar.calls.last_by_door.values()]) > limit:
            self.end("idle")
        with anyio.CancelScope() as self._pause:
            await anyio.sleep(min(1 if self._is_outdated else 30, limit / 2))

    def _end_if_outdated(self) -> None:
        self._is_outdated |= _installation() != self._installed
        if self._is_outdated and not self._is_working():
            self.end("a newer version is installed")

    def _is_working(self) -> bool:
        return bool(self._sidecar.jobs.active()) or self._sidecar.calls.any_running()


def _installation() -> object:
    """A value that any reinstall changes. The change time is left out, as a new hard link moves that."""
    seen = files.signature(cheap_labor.__file__)
    if seen is None:
        return None
    _changed, modified, size, inode = seen
    return modified, size, inode


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:3]]
