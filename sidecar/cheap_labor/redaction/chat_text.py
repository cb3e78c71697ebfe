"""What chats themselves put into a project. It is shown back to them there, and only there.

Masking a chat's own text would tell it that a guess was right. So would unmasking the guess elsewhere.
"""

import re
import time
from contextlib import suppress
from pathlib import Path

from cheap_labor.redaction.written_lines import WrittenLines

_MOST_REMOVED = 1000
_WORD = re.compile(r"[^\W\d_]+")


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

    def note_removed(self, file: Path, masked_lines: set[str]) -> None:
        if masked_lines:
            self.removed.setdefault(file, set()).update(masked_lines)
        if len(self.removed) > _MOST_REMOVED:
            del self.removed[next(iter(self.removed))]
