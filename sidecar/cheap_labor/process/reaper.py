"""Runs a program so that it, and all that it starts, ends when we say so or are killed.

A reaper process stands between us and the program, and watches a lifeline (see `lifeline.py`). This
file is also the reaper's script, so it imports nothing of ours and starts quickly.
"""

import os
import sys

GRACE_SECONDS = 1.0
_PR_SET_CHILD_SUBREAPER = 36
_SIGKILL = 9


def reaper_command(lifeline: int, command: list[str]) -> list[str]:
    """Runs `command` until it exits, or until the other end of the pipe `lifeline` closes."""
    import psutil

    libraries = os.path.dirname(os.path.dirname(psutil.__file__))
    return [sys.executable, "-I", "-S", __file__, str(lifeline), libraries, *command]


def _supervise(lifeline: int, command: list[str]) -> int:
    import signal

    if sys.platform == "linux":
        import ctypes

        # Orphans become our children, so a daemon can't slip out of the tree.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    os.set_inheritable(lifeline, False)
    try:
        ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
        child = os.posix_spawnp(command[0], command, os.environ, setpgroup=0, setsigdef=ignored_by_python)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return 127
    import threading  # only now, so that the program starts sooner

    threading.Thread(target=_end_when_lifeline_closes, args=(lifeline, child), daemon=True).start()
    while (ended := os.wait())[0] != child:
        pass
    _end_the_rest(child)
    code = os.waitstatus_to_exitcode(ended[1])
    return code if code >= 0 else 128 - code


def _end_when_lifeline_closes(lifeline: int, child: int) -> None:
    import signal
    import time

    os.read(lifeline, 1)
    # Listing is slow, so the signal goes first where it can: on Linux, where orphans stay our descendants.
    detached = None if sys.platform == "linux" else _descendants(outside_group=child)
    _send([-child], signal.SIGTERM)
    if detached is None:
        detached = _descendants(outside_group=child)
    _send(detached, signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    _send([-child, *detached], _SIGKILL)


def _end_the_rest(child: int) -> None:
    _send([-child], _SIGKILL)
    try:
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                _send(_descendants(), _SIGKILL)
                os.wait()
    except ChildProcessError:
        return


def _descendants(outside_group: int | None = None) -> list[int]:
    import psutil

    found = []
    for process in psutil.Process().children(recursive=True):
        try:
            if os.getpgid(process.pid) != outside_group:
                found.append(process.pid)
        except ProcessLookupError:
            continue
    return found


def _send(targets: list[int], number: int) -> None:
    for target in targets:
        try:
            os.kill(target, number)
        except (ProcessLookupError, PermissionError):
            continue


if __name__ == "__main__":
    sys.path.append(sys.argv[2])
    os._exit(_supervise(int(sys.argv[1]), sys.argv[3:]))
