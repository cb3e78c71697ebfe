"""Masks a command's output while it runs, for a reader who can't wait for the end."""

import codecs
import re

from cheap_labor.redaction.mask import MASK
from cheap_labor.redaction.output import redact_output, without_terminal_codes

# What came before is masked again, as it can tell that a new line is part of a secret.
_CONTEXT = 16 << 10
_LONGEST_LINE = 8 << 20


class MaskedStream:
    """`masks` are those that it has given out, each with the word before it."""

    def __init__(self, command: str) -> None:
        self.masks: set[str] = set()
        self._command = command
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._context = ""
        self._unfinished = ""
        self._flushed = self._given = ""  # the unfinished line's start, as it is and as it was masked

    @property
    def is_at_line_start(self) -> bool:
        return not self._given

    def add(self, output: bytes) -> str:
        """Returns the lines that are now whole."""
        lines, line_end, self._unfinished = (self._unfinished + self._decoder.decode(output)).rpartition("\n")
        if len(self._unfinished) > _LONGEST_LINE:
            lines, line_end, self._unfinished = lines + line_end + self._unfinished, "\n", ""
        if not line_end:
            return ""
        new = self._rest_of(self._masked(lines + line_end))
        self._context = (self._context + lines + line_end)[-_CONTEXT:]
        self._flushed = self._given = ""
        return new

    def flush(self) -> str:
        """Returns the unfinished line too: a prompt, or the output's end."""
        if self._unfinished in ("", self._flushed):
            return ""
        masked, self._flushed = self._masked(self._unfinished), self._unfinished
        new, self._given = self._rest_of(masked), masked
        return new

    def _masked(self, text: str) -> str:
        plain = without_terminal_codes(self._context + text)
        masked = redact_output(plain, self._command).split("\n", self._context.count("\n"))[-1]
        if masked.count(MASK) > text.count(MASK):
            self.masks.update(map(_with_word_before, masked.split(MASK)[:-1]))
        return masked

    def _rest_of(self, masked: str) -> str:
        """A line whose start is masked otherwise by now is given anew."""
        if masked.startswith(self._given):
            return masked[len(self._given) :]
        return f"\n{masked}"


def _with_word_before(before: str) -> str:
    word = re.search(r"[^\W\d]\w*[^\w\n]*\Z", before[-60:])
    return word[0] + MASK if word else MASK
