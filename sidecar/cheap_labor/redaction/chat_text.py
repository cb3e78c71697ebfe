"""What chats themselves put into a project. It is shown back to them there, and only there.

Masking a chat's own text would tell it that a guess was right. So would unmasking the guess elsewhere.
"""

import hashlib
import re
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_DIGEST_BYTES = 8
_MOST_LINES = 200_000
_MOST_REMOVED = 1000
_WORD = re.compile(r"[^\W\d_]+")


class WrittenLines:
    """The lines that chats wrote, by file. Digests are stored, or a restart would mask right guesses."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self._digests: set[bytes] | None = None
        self._lock = threading.Lock()

    def holds(self, file: Path, line: str) -> bool:
        return _digest(file, line) in self._loaded()

    def add(self, file: Path, lines: Iterable[str]) -> None:
        known = self._loaded()
        new = {_digest(file, line) for line in lines} - known
        known |= new
        if new:
            with suppress(OSError):  # then they are only remembered until the sidecar stops
                self._store.parent.mkdir(parents=True, exist_ok=True)
                with self._store.open("ab") as store:
                    store.write(b"".join(new))

    def _loaded(self) -> set[bytes]:
        with self._lock:
            if self._digests is None:
                stored = self._read()
                self._digests = {
                    stored[at : at + _DIGEST_BYTES] for at in range(0, len(stored), _DIGEST_BYTES)
                }
            return self._digests

    def _read(self) -> bytes:
        """Also drops the oldest lines, and the piece that a crash may have left at the end."""
        with suppress(OSError):
            stored = self._store.read_bytes()
            kept = stored[: len(stored) - len(stored) % _DIGEST_BYTES][-_MOST_LINES * _DIGEST_BYTES :]
            if len(kept) < len(stored):
                self._store.write_bytes(kept)
            return kept
        return b""


class ChatText:
    """`removed` are the masked lines that edits took out of each file, as the chat saw them."""

    def __init__(self, store: Path) -> None:
        self.written = WrittenLines(store)
        self.removed: dict[Path, set[str]] = {}
        self._words: dict[str, set[str]] = {}
        self._first_run: dict[str, float] = {}

    def note_said(self, value: str, arguments: str, *, is_run: bool) -> None:
        """`arguments` held a known value. With `is_run`, they went to a command or to Codex."""
        self._words.setdefault(value, set()).update(_WORD.findall(arguments))
        if is_run:
            self._first_run.setdefault(value, time.time())

    def has_said(self, value: str, rest_of_line: str) -> bool:
        """Whether a chat gave this value, and with it every other word of its line."""
        return value in self._words and self._words[value].issuperset(_WORD.findall(rest_of_line))

    def may_have_written(self, value: str, file: Path) -> bool:
        """Whether `file` has changed since a command was given this value."""
        with suppress(KeyError, OSError):
            return file.stat().st_mtime >= self._first_run[value] - 0.02  # a file's clock is coarser
        return False

    def note_removed(self, file: Path, masked_lines: Iterable[str]) -> None:
        self.removed.setdefault(file, set()).update(masked_lines)
        if len(self.removed) > _MOST_REMOVED:
            del self.removed[next(iter(self.removed))]


def _digest(file: Path, line: str) -> bytes:
    content = f"{file}\0{line.strip()}".encode(errors="replace")
    return hashlib.blake2b(content, digest_size=_DIGEST_BYTES).digest()
