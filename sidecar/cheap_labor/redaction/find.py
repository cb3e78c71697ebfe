"""Finds the secrets in a file: by pattern, and as the project's own values."""

from collections.abc import Sequence

from cheap_labor.base import sensitive
from cheap_labor.redaction import scope
from cheap_labor.redaction.patterns import Secret, find_by_pattern, merged

__all__ = ["Secret", "find_secrets", "find_whoever_wrote", "line_around", "line_of"]


def find_secrets(text: str, path: str | None = None) -> Sequence[Secret]:
    """In order and without overlaps. No span crosses a line end.

    Text without a `path` is a message of ours. It may echo an argument, so only patterns apply to it.
    """
    here = scope.current()
    if here is None or not path:
        return find_by_pattern(text, path)
    if here.drafts and (drafted := here.drafts.get((path, hash(text)))) is not None:
        return drafted
    secrets = find_whoever_wrote(text, path)
    if secrets and here.chat and here.chat.written:
        secrets = here.chat.written.others(here.folder / path, text, secrets)
    return merged(secrets)


def find_whoever_wrote(text: str, path: str) -> Sequence[Secret]:
    """Also in the lines that a chat's edits wrote. They come in no order, and may overlap."""
    secrets = find_by_pattern(text, path)
    here = scope.current()
    if here is None:
        return secrets
    own = [
        Secret(start, end, "key")
        for start, end, value in here.known(False).occurrences(text)
        if not _is_from_a_command(here, path, text, start, end, value)
    ]
    return [*secrets, *own]


def line_around(text: str, start: int, end: int) -> tuple[str, str]:
    """What stands before `start` and after `end` on their line."""
    line_end = text.find("\n", end)
    if line_end < 0:
        line_end = len(text)
    return text[text.rfind("\n", 0, start) + 1 : start], text[end:line_end]


def line_of(text: str, secret: Secret) -> str:
    return text[secret.start : secret.end].join(line_around(text, secret.start, secret.end))


def _is_from_a_command(here: scope.Scope, path: str, text: str, start: int, end: int, value: str) -> bool:
    if here.chat is None or sensitive.is_secret_file(path):
        return False
    if not here.chat.may_have_written(value, here.folder / path):
        return False
    return here.chat.has_said(value, " ".join(line_around(text, start, end)))
