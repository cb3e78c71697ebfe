"""Finds the secrets in a file: by pattern, and as the project's own values."""

from collections.abc import Sequence

from cheap_labor.base import sensitive
from cheap_labor.redaction import scope
from cheap_labor.redaction.patterns import Secret, find_by_pattern, merged

__all__ = ["Secret", "find_secrets", "line_around", "line_of"]


def find_secrets(text: str, path: str | None = None) -> Sequence[Secret]:
    """In order and without overlaps. No span crosses a line end.

    Text without a `path` is a message of ours. It may echo an argument, so only patterns apply to it.
    """
    here = scope.current()
    if here is None or not path:
        return find_by_pattern(text, path)
    if here.drafts and (drafted := here.drafts.get((path, hash(text)))) is not None:
        return drafted
    secrets = find_by_pattern(text, path)
    if occurrences := here.known(False).occurrences(text):
        own = [
            Secret(start, end, "key")
            for start, end, value in occurrences
            if not _is_from_a_command(here, path, value, "".join(line_around(text, start, end)))
        ]
        secrets = merged([*secrets, *own])
    if secrets and here.chat:
        written, file = here.chat.written, here.folder / path
        return [each for each in secrets if not written.holds(file, line_of(text, each))]
    return secrets


def line_around(text: str, start: int, end: int) -> tuple[str, str]:
    """What stands before `start` and after `end` on their line."""
    line_end = text.find("\n", end)
    if line_end < 0:
        line_end = len(text)
    return text[text.rfind("\n", 0, start) + 1 : start], text[end:line_end]


def line_of(text: str, secret: Secret) -> str:
    return text[secret.start : secret.end].join(line_around(text, secret.start, secret.end))


def _is_from_a_command(here: scope.Scope, path: str, value: str, rest_of_line: str) -> bool:
    if here.chat is None or sensitive.is_secret_file(path):
        return False
    return here.chat.has_said(value, rest_of_line) and here.chat.may_have_written(value, here.folder / path)
