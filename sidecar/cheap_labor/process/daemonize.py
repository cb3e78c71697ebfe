"""Starts a process that outlives its starter: the sidecar, or the tunnel's supervisor."""

import os
from collections.abc import Mapping

# The shell exits at once, so the daemon is nobody's child. On macOS a bare fork would be unsafe.
_IN_BACKGROUND = ("/bin/sh", "-c", '"$@" &', "sh")


def start_daemon(command: list[str], env: Mapping[str, str], *, log: int | None = None) -> str:
    """Returns once the daemon has called `report_ready`, or has ended.

    Its standard error goes to the descriptor `log`. Without one, what it has written there is returned.
    """
    import subprocess  # the daemon imports this module too, and must be listening soon

    done = subprocess.run(
        [*_IN_BACKGROUND, *command],
        env=env,
        cwd="/",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if log is None else log,
        errors="replace",
        start_new_session=True,
    )
    return done.stderr or ""


def report_ready(*, log: int | None = None) -> None:
    """Called in the daemon: closes the pipes that its starter waits on. Output then goes to `log`, if any."""
    if log is None:
        log = os.open(os.devnull, os.O_WRONLY)
    os.dup2(log, 1)
    os.dup2(log, 2)
