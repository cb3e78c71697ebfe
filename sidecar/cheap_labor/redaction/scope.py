"""The project for which text is being masked. A door sets it for a call, and the call's jobs inherit it.

One project's values are never looked for in another's text: a chat there could test guesses against them.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cheap_labor.redaction.chat_text import ChatText
    from cheap_labor.redaction.known_values import KnownValues
    from cheap_labor.redaction.patterns import Secret


@dataclass
class PendingLines:
    """What a call's edits do to one file: digests of lines, and the masked lines that they take out."""

    written: list[bytes] = field(default_factory=list)
    masked: set[bytes] = field(default_factory=set)
    removed: set[str] = field(default_factory=set)
    is_guess: bool = False


@dataclass
class Scope:
    """Paths are from `folder`.

    `known(fresh)` gives the project's values; with `fresh`, its secret files are looked for again first.
    Without `chat`, the text goes to someone else, so what chats wrote is masked like the rest.
    `given` are the known values in this call's own arguments, which its output may echo.
    `drafts` has the exact masks of each file content that this call's edits made.
    """

    folder: Path
    known: "Callable[[bool], KnownValues]"
    chat: "ChatText | None" = None
    given: frozenset[str] = frozenset()
    drafts: "dict[tuple[str, int], Sequence[Secret]]" = field(default_factory=dict)
    pending: dict[str, PendingLines] = field(default_factory=dict)

    def note_arguments(self, arguments: object, *, is_run: bool) -> None:
        """Of a call that writes. With `is_run`, it gives them to a command or to Codex."""
        text = "\n".join(_strings(arguments))
        self.given = frozenset(each.value for each in self.known(False).occurrences(text))
        if self.chat:
            for value in self.given:
                self.chat.note_said(value, text, is_run=is_run)


_current: ContextVar[Scope | None] = ContextVar("redaction", default=None)


def current() -> Scope | None:
    return _current.get()


@contextmanager
def using(scope: Scope | None) -> Iterator[None]:
    token = _current.set(scope)
    try:
        yield
    finally:
        _current.reset(token)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value
