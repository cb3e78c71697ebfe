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
class Scope:
    """Paths are from `folder`.

    `known(fresh)` gives the project's values; with `fresh`, its secret files are looked for again first.
    Without `chat`, the text goes to someone else, so what chats wrote is masked like the rest.
    `given` are the known values in the arguments of this call, if it runs something.
    `drafts` has the exact masks of each file content that this call's edits made.
    """

    folder: Path
    known: "Callable[[bool], KnownValues]"
    chat: "ChatText | None" = None
    given: frozenset[str] = frozenset()
    drafts: "dict[tuple[str, int], Sequence[Secret]]" = field(default_factory=dict)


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
