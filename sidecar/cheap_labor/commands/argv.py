"""Refuses a command that was written for a shell, since none is started."""

import re

from cheap_labor.base import phrases
from cheap_labor.base.errors import UserError

_LONGEST_COMMAND = 100_000
# macOS has a program named cd, which ignores the rest of the line and succeeds.
_OF_A_SHELL = ("cd", "source", ".", "export")
_ASSIGNMENT = re.compile(r"\w+=")
# A path may hold a space, but not before its first slash.
_SEVERAL_WORDS = re.compile(r"[^\s/]*\s")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def checked_words(words: list[str]) -> list[str]:
    if not words or not words[0].strip():
        raise UserError("The command is empty. Name a program.")
    if _SEVERAL_WORDS.match(words[0]):
        raise UserError(
            f"No shell is started, so `{phrases.shortened(words[0], 80)}` would be one program's name. "
            'Give each word on its own, or run sh with "-c" and the line.'
        )
    if words[0] in _OF_A_SHELL or _ASSIGNMENT.match(words[0]):
        raise UserError(
            f"`{phrases.shortened(words[0], 80)}` needs a shell, and none is started. "
            'Run sh with "-c" and the line.'
        )
    text = "".join(words)
    if _NOT_TEXT.search(text) or len(text) > _LONGEST_COMMAND:
        raise UserError(
            f"A command is text of at most {_LONGEST_COMMAND:,} characters, with no NUL. Retype it."
        )
    return words


def checked_verify(words: list[str]) -> list[str]:
    """A test command may well ignore the words after `&&`, and so pass with half of the tests unrun."""
    if operator := next((word for word in words if word in ("&&", "||", "|")), None):
        raise UserError(f'No shell is started, so `{operator}` would do nothing. Use ["sh", "-c", line].')
    return checked_words(words)
