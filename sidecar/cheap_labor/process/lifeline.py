"""Ties a child to its parent by a lifeline: a pipe whose writing end only the parent holds.

The pipe closes however the parent ends, even by SIGKILL, and the child's read of it then returns.
Our own modules watch theirs with `exit_with_parent`. For other programs, `child.py` has a reaper do so.
"""

import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STANDARD_INPUT = 0
# A waiting shell costs far less than a waiting Python.
_RUN_AT_END_OF_INPUT = ("/bin/sh", "-c", 'read -r line; exec "$@"', "cheap-labor")


def start(command: list[str], *, stdout: int | None = None) -> subprocess.Popen[bytes]:
    """Starts `command` with a lifeline as its standard input, out of reach of the terminal's signals."""
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=stdout, cwd="/", start_new_session=True)


def exit_with_parent(lifeline: int = _STANDARD_INPUT) -> None:
    """Called in the child: from now on, it exits with code 1 as soon as the lifeline closes."""

    def watch() -> None:
        os.read(lifeline, 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def run_if_killed(command: list[str]) -> Iterator[None]:
    """Has `command` run if this process dies within the block, and not otherwise."""
    with start([*_RUN_AT_END_OF_INPUT, *command]) as shell:
        try:
            yield
        finally:
            shell.kill()
