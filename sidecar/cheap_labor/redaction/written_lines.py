"""The lines that chats' edits wrote, by file. They are shown back there, and only there."""

import hashlib
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from cheap_labor.base import files
from cheap_labor.redaction.patterns import Secret

_DIGEST_BYTES = 8
_MOST_LINES = 100_000


class WrittenLines:
    """Keeps a short digest of each line. Unless stored, a right guess would be masked after a restart."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self._digests: dict[bytes, None] | None = None
        self._lock = threading.RLock()

    def __bool__(self) -> bool:
        return bool(self._loaded())

    def others(self, file: Path, text: str, secrets: Sequence[Secret]) -> list[Secret]:
        """Those of the `secrets` in `text` that no chat wrote."""
        known, others = self._loaded(), []
        line_start, line_end, line = 0, -1, b""
        for secret in sorted(secrets):
            if secret.start > line_end:
                line_start, line_end = text.rfind("\n", 0, secret.start) + 1, text.find("\n", secret.end)
                if line_end < 0:
                    line_end = len(text)
                line = digest(file, text[line_start:line_end])
            if line not in known and part_digest(line, secret.start - line_start) not in known:
                others.append(secret)
        return others

    def add(self, digests: Iterable[bytes]) -> None:
        with self._lock, suppress(OSError):  # then they are only remembered until the sidecar stops
            known = self._loaded()
            new = [each for each in digests if each not in known]
            known.update(dict.fromkeys(new))
            if len(known) > 1.5 * _MOST_LINES:
                self._replace(list(known)[-_MOST_LINES:])
            elif new:
                self._store.parent.mkdir(parents=True, exist_ok=True)
                with self._store.open("ab") as store:
                    store.write(b"".join(new))

    def discard(self, digests: set[bytes]) -> None:
        with self._lock, suppress(OSError):
            if not self._loaded().keys().isdisjoint(digests):
                self._replace([each for each in self._loaded() if each not in digests])

    def _replace(self, digests: list[bytes]) -> None:
        self._digests = dict.fromkeys(digests)
        files.write_atomically(self._store, b"".join(digests))

    def _loaded(self) -> dict[bytes, None]:
        with self._lock:
            if self._digests is None:
                self._digests = {}
                with suppress(OSError):
                    stored = self._store.read_bytes()
                    ends = range(_DIGEST_BYTES, len(stored) + 1, _DIGEST_BYTES)
                    self._digests = dict.fromkeys(stored[end - _DIGEST_BYTES : end] for end in ends)
                    if len(stored) % _DIGEST_BYTES:  # a write was cut short
                        self._replace(list(self._digests))
            return self._digests


def real_name(path: str) -> str:
    """A notebook's cells are masked under its name with an ending added."""
    return path[:-3] if path.lower().endswith((".ipynb.py", ".ipynb.md")) else path


def digest(file: Path, line: str) -> bytes:
    return _short_hash(f"{real_name(str(file))}\0{line.strip()}".encode(errors="replace"))


def part_digest(line: bytes, column: int) -> bytes:
    """For a chat's text on a line that also holds a masked value."""
    return _short_hash(b"%s%d" % (line, column))


def _short_hash(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=_DIGEST_BYTES).digest()
