"""A command's output: kept on disk as it arrives, and masked before anything reads it."""

import tempfile
import threading
import time
from collections.abc import Iterator

from cheap_labor.base import state_dirs
from cheap_labor.redaction.mask import Masked
from cheap_labor.redaction.output import redact_output, without_terminal_codes

MOST_BYTES = 64 << 20
_PAGE_BYTES = 1 << 20
_LONGEST_KEY_LINES = 200
_CONTEXT_BYTES = 16 << 10


class CommandOutput:
    def __init__(self, command_line: str) -> None:
        self._command_line = command_line
        self.size = 0
        self._file = tempfile.SpooledTemporaryFile(_PAGE_BYTES, dir=state_dirs.state_folder())  # noqa: SIM115
        self._unfinished: dict[str, bytes] = {}
        self._shown = self._written = 0
        self._last_added = time.monotonic()
        self._lock = threading.Lock()

    @property
    def is_full(self) -> bool:
        return self.size >= MOST_BYTES

    @property
    def was_shown(self) -> bool:
        return self._shown > 0

    @property
    def has_new(self) -> bool:
        return self._written > self._shown

    @property
    def quiet_seconds(self) -> float:
        return time.monotonic() - self._last_added

    def add(self, chunk: bytes, stream: str) -> None:
        """Streams mix by whole lines only: a secret cut in two by the other stream wouldn't be masked."""
        with self._lock:
            if not self.is_full and not self._file.closed:
                self.size += len(chunk)
                text = self._unfinished.pop(stream, b"") + chunk
                end = len(text) if len(text) > _PAGE_BYTES else text.rfind(b"\n") + 1
                self._written += self._file.write(text[:end])
                self._last_added = time.monotonic()
                self._unfinished[stream] = text[end:]

    def take_new(self, room: int, *, has_ended: bool = False) -> Masked:
        """The whole lines since the last call, or the last of them that fit in `room`."""
        with self._lock:
            if has_ended:
                self._finish_lines()
            text, self._shown = self._lines_after(self._shown, room, has_ended=has_ended)
        return text

    def latest(self, room: int) -> Masked:
        with self._lock:
            return self._lines_after(0, room, has_ended=False)[0]

    def _lines_after(self, known: int, room: int, *, has_ended: bool) -> tuple[Masked, int]:
        """Also returns where they end. A key that is still being printed is held back."""
        if self._file.closed:
            return Masked(""), known
        wanted = max(known, self._written - room)
        # What came before is read again, as it can tell that a new line is part of a secret.
        start = max(0, wanted - _CONTEXT_BYTES)
        self._file.seek(start)
        text = self._file.read()
        key = text.rfind(b"-----BEGIN")
        if not has_ended and key > max(text.rfind(b"-----END"), len(text) - _CONTEXT_BYTES, -1):
            text = text[: text.rfind(b"\n", 0, key) + 1]
        if start + len(text) <= wanted:
            return Masked(""), known
        lines = self._masked(text).split("\n")[text.count(b"\n", 0, wanted - start) :]
        if wanted > known:
            lines[:1] = [f"[{wanted - known:,} bytes are left out.]"]
        return Masked("\n".join(lines).rstrip("\n")), start + len(text)

    def drain(self) -> Iterator[Masked]:
        """The output in pages of about a megabyte, which split no line and no key. Works once."""
        with self._lock, self._file as file:
            self._finish_lines()
            file.seek(0)
            while page := file.read(_PAGE_BYTES) + file.readline(_PAGE_BYTES):
                if page.rfind(b"-----BEGIN") > page.rfind(b"-----END"):
                    page += b"".join(file.readline(4096) for _ in range(_LONGEST_KEY_LINES))
                yield self._masked(page)

    def _finish_lines(self) -> None:
        self._written += self._file.write(b"\n".join(filter(None, self._unfinished.values())))
        self._unfinished.clear()

    def _masked(self, output: bytes) -> Masked:
        text = without_terminal_codes(output.decode(errors="replace"))
        return redact_output(text, self._command_line)
