"""The process that restarts tunnel-client and the sidecar, since a user with only ChatGPT open can't.

It is reached through its socket and never by pid, so nothing stale can make us signal a stranger.
"""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import asdict
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import IO, cast

from filelock import FileLock, Timeout

from cheap_labor.base import state_dirs
from cheap_labor.launch import wire
from cheap_labor.process.child import ChildProcess
from cheap_labor.process.daemonize import report_ready
from cheap_labor.process.socket_file import identity_of, is_still_there
from cheap_labor.redaction.mask import redact
from cheap_labor.tunnel import bridge, client_log, profile, service

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30.0
_STEADY_SECONDS = 30
_LARGEST_LOG = 2 << 20
_LAST_LINES = 3
# Left alone, tunnel-client keeps a Codex of its own running, for a web page that we never show.
_NO_CODEX = {"TUNNEL_CLIENT_CODEX_APP_SERVER_CMD": "false"}

_log = logging.getLogger("cheap_labor.tunnel")


class Supervisor:
    def __init__(self, program: str, listener: socket.socket) -> None:
        self._program = program
        self._listener = listener
        self._identity = identity_of(service.control_socket())
        self._ending = threading.Event()
        self._starting = threading.Lock()
        self._client: ChildProcess | None = None
        self._exits = 0
        self._last_lines: deque[str] = deque(maxlen=_LAST_LINES)

    def run(self) -> None:
        for attempt in (self._hold_sidecar, self._run_client):
            threading.Thread(target=self._keep_up, args=[attempt], daemon=True).start()
        self._listener.settimeout(30)
        try:
            while self._is_reachable() and not self._ending.is_set():
                with suppress(OSError):
                    self._answer(self._listener.accept()[0])
        finally:
            self._end()

    def _answer(self, connection: socket.socket) -> None:
        connection.settimeout(5)
        if connection.recv(16) == service.STOP:
            self._ending.set()
            connection.detach()  # stays open until this process has gone, which the caller awaits
            return
        is_running = self._client is not None and self._client.process.poll() is None
        state = service.SupervisorState(os.getpid(), is_running, self._exits, " ".join(self._last_lines))
        with connection:
            connection.sendall(json.dumps(asdict(state)).encode())

    def _keep_up(self, attempt: Callable[[], None]) -> None:
        pause = _FIRST_PAUSE
        while self._is_reachable():
            began = time.monotonic()
            try:
                attempt()
            except Exception as error:
                _log.info("cheap-labor: %s", error)
            if time.monotonic() - began > _STEADY_SECONDS:
                pause = _FIRST_PAUSE
            if self._ending.wait(pause):
                return
            pause = min(pause * 2, _LONGEST_PAUSE)

    def _hold_sidecar(self) -> None:
        with closing(wire.open_door("hold")) as held:
            wire.read_to_end(held)
        _log.info("cheap-labor: the sidecar ended, and will be started again")

    def _run_client(self) -> None:
        command = [self._program, "run", "--profile-file", str(profile.file())]
        if self._client is None:
            bridge.await_answer()  # its own probe gives up after 2 s, which a new sidecar can take
        with self._starting:
            _log.info("%s", client_log.STARTING)
            client = self._client = ChildProcess(
                command, Path("/"), os.environ | _NO_CODEX, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT
            )
        self._last_lines.clear()
        key = profile.stored_key() or "\0"
        with cast(IO[bytes], client.process.stdout) as output:
            for raw in output:
                line = raw.decode(errors="replace").strip()
                if line and not client_log.is_noise(line):
                    said = redact(line.replace(key, "[REDACTED]"))[:20_000]
                    _log.info("%s", said)
                    self._last_lines.append(said[:400])
        _log.info("cheap-labor: tunnel-client exited with code %d", client.end())
        self._exits += 1

    def _is_reachable(self) -> bool:
        """False once our socket has been deleted, when nobody could stop the tunnel."""
        return is_still_there(service.control_socket(), self._identity)

    def _end(self) -> None:
        self._ending.set()
        self._starting.acquire()
        if self._client:
            self._client.end()
        if self._is_reachable():
            os.unlink(service.control_socket())
        _log.info("cheap-labor: the tunnel was stopped")


def _main(program: str) -> None:
    os.umask(0o077)
    state_dirs.make_folders()
    lock = FileLock(state_dirs.socket_folder() + "/tunnel.lock")
    try:
        lock.acquire(timeout=2)
    except Timeout:
        return
    log = profile.logs()[1]
    log.touch()
    log.chmod(0o600)
    handler = RotatingFileHandler(log, maxBytes=_LARGEST_LOG, backupCount=1, encoding="utf-8")
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", handlers=[handler])
    Path(service.control_socket()).unlink(missing_ok=True)
    listener = socket.create_server(service.control_socket(), family=socket.AF_UNIX)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit())
    report_ready()
    Supervisor(program, listener).run()


if __name__ == "__main__":
    _main(sys.argv[1])
    os._exit(0)
