"""A command's output: kept on disk as it arrives, and masked before anything reads it."""

import re
import tempfile
import threading
from collections.abc import Iterator

from cheap_labor.base import state_dirs
from cheap_labor.redaction.mask import Masked
from cheap_labor.redaction.output import redact_output

MOST_BYTES = 64 << 20
_PAGE_BYTES = 1 << 20
_LONGEST_KEY_LINES = 200
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r(?=\n)")


class CommandOutput:
    def __init__(self) -> None:
        self.size = 0
        self._file = tempfile.SpooledTemporaryFile(_PAGE_BYTES, dir=state_dirs.state_folder())  # noqa: SIM115
        self._unfinished: dict[str, bytes] = {}
        self._lock = threading.Lock()

    @property
    def is_full(self) -> bool:
        return self.size >= MOST_BYTES

    def add(self, chunk: bytes, stream: str) -> None:
        """Streams mix by whole lines only: a secret cut in two by the other stream wouldn't be masked."""
        with self._lock:
            if not self.is_full and not self._file.closed:
                self.size += len(chunk)
                text = self._unfinished.pop(stream, b"") + chunk
                end = len(text) if len(text) > _PAGE_BYTES else text.rfind(b"\n") + 1
                self._file.write(text[:end])
                self._unfinished[stream] = text[end:]

    def drain(self, command: str = "") -> Iterator[Masked]:
        """The output in pages of about a megabyte, which split no line and no key. Works once."""
        with self._lock, self._file as file:
            file.write(b"\n".join(filter(None, self._unfinished.values())))
            file.seek(0)
            while page := file.read(_PAGE_BYTES) + file.readline(_PAGE_BYTES):
                if page.rfind(b"-----BEGIN") > page.rfind(b"-----END"):
                    page += b"".join(file.readline(4096) for _ in range(_LONGEST_KEY_LINES))
                text = _TERMINAL_CODES.sub("", page.decode(errors="replace").replace("\0", "\ufffd"))
                yield redact_output(text, command)
