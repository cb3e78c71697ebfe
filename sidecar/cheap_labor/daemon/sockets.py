"""The lock that makes a sidecar the only one, and the sockets that come with it."""

import os
import socket
import time
from contextlib import suppress
from dataclasses import dataclass

from filelock import BaseFileLock, FileLock, Timeout

from cheap_labor.base import state_dirs
from cheap_labor.process.socket_file import Identity, identity_of, is_still_there

_HANDOVER_SECONDS = 20


@dataclass
class Sockets:
    lock: BaseFileLock
    doors: socket.socket
    bridge: socket.socket
    identity: Identity | None

    def are_ours(self) -> bool:
        """False once the socket has been deleted, when no client could reach us again."""
        return is_still_there(state_dirs.sidecar_socket(), self.identity)

    def unlink(self) -> None:
        if self.are_ours():
            _unlink_both()


def claim() -> Sockets | None:
    """None if another sidecar serves. One that is on its way out is waited for."""
    state_dirs.make_folders()
    lock = FileLock(state_dirs.socket_folder() + "/sidecar.lock", thread_local=False)
    deadline = time.monotonic() + _HANDOVER_SECONDS
    while True:
        with suppress(Timeout):
            lock.acquire(timeout=0.02, poll_interval=0.01)
            break
        if _is_listening() or time.monotonic() > deadline:
            return None
    _unlink_both()
    bridge, doors = _listen(state_dirs.bridge_socket()), _listen(state_dirs.sidecar_socket())
    return Sockets(lock, doors, bridge, identity_of(state_dirs.sidecar_socket()))


def _unlink_both() -> None:
    for path in (state_dirs.sidecar_socket(), state_dirs.bridge_socket()):
        with suppress(FileNotFoundError):
            os.unlink(path)


def _listen(path: str) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    os.chmod(path, 0o600)
    listener.listen(256)
    return listener


def _is_listening() -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(state_dirs.sidecar_socket()) == 0
