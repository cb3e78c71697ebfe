"""Has a running sidecar do `check`, which spares this process nearly all of its imports."""

import os
import sys

from cheap_labor.launch import wire

_READY_SECONDS = 0.5


def check_in_sidecar(words: list[str]) -> None:
    """Exits with the sidecar's verdict. Returns if there is none, so that the CLI checks by itself."""
    try:
        answer = _ask(words)
        if not answer.endswith(b"\0"):
            return
        sys.stdout.buffer.write(answer[1:-1].decode().encode(sys.stdout.encoding, "backslashreplace"))
        sys.stdout.buffer.flush()
    except KeyboardInterrupt:
        sys.exit("cheap-labor: interrupted")
    except BrokenPipeError:
        os._exit(1)
    os._exit(answer[0])


def _ask(words: list[str]) -> bytes:
    """The exit code as one byte, then the text to print, then a NUL."""
    listed = _peek_at_stdin() if "--paths-stdin" in words and "--help" not in words else b""
    fields = ["terminal" if os.isatty(1) else "pipe", *words]
    request = wire.sized(os.fsencode("\0".join(fields))) + wire.sized(listed)
    try:
        connection = wire.try_door("check", request, _READY_SECONDS)
        if connection is None:
            return b""
        connection.settimeout(None)
        return wire.read_to_end(connection)
    except OSError:
        return b""


def _peek_at_stdin() -> bytes:
    import io

    content = sys.stdin.buffer.read()
    sys.stdin = io.TextIOWrapper(io.BytesIO(content))
    return content
