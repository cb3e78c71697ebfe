"""Starts one git process and collects its output. Only the gateway uses this."""

import os
import select
import selectors
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

_READ_SIZE = 1 << 16


class OutputTooLarge(Exception):
    """Git printed more than its caller would take."""


@contextmanager
def started(command: Sequence[str], env: Mapping[str, str], stdin: bool) -> Iterator[subprocess.Popen[bytes]]:
    """A running process. If it is still there when the block ends, it is killed with its children."""
    with subprocess.Popen(
        command,
        cwd="/",
        env=env,
        stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)


def communicate(
    process: subprocess.Popen[bytes], stdin: bytes, timeout: float, largest: int | None = None
) -> tuple[bytes, bytes]:
    """The process's output and its errors, once it has exited. Raises TimeoutError after `timeout` seconds.

    Given a timeout, `Popen.communicate` polls for the exit, which adds a millisecond to every call.
    Git exits as its pipes close, so here only the pipes are timed.
    """
    assert process.stdout and process.stderr
    deadline = time.monotonic() + timeout
    output: list[bytes] = []
    errors: list[bytes] = []
    unsent, size = memoryview(stdin), 0
    with selectors.PollSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ, output)
        selector.register(process.stderr, selectors.EVENT_READ, errors)
        if process.stdin:
            selector.register(process.stdin, selectors.EVENT_WRITE)
        while selector.get_map():
            remaining = deadline - time.monotonic()
            if remaining <= 0:
                raise TimeoutError
            for pipe, _ in selector.select(remaining):
                if process.stdin and pipe.fileobj is process.stdin:
                    unsent = _send(pipe.fd, unsent)
                    if not unsent:
                        selector.unregister(process.stdin)
                        process.stdin.close()
                elif chunk := os.read(pipe.fd, _READ_SIZE):
                    pipe.data.append(chunk)
                    size += len(chunk)
                    if largest is not None and size > largest:
                        raise OutputTooLarge
                else:
                    selector.unregister(pipe.fileobj)
    process.wait()
    return b"".join(output), b"".join(errors)


def _send(descriptor: int, unsent: memoryview) -> memoryview:
    """Writes as much as can't block, and returns the rest. Nothing is left once the reader has gone."""
    try:
        return unsent[os.write(descriptor, unsent[: select.PIPE_BUF]) :]
    except BrokenPipeError:
        return unsent[:0]
