"""Finds the secrets that a text gives away by itself. No span crosses a line end."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from cheap_labor.base import sensitive
from cheap_labor.redaction import credential_syntax, key_formats, secret_files, separated_values
from cheap_labor.redaction.assigned_values import assigned
from cheap_labor.redaction.candidates import Candidate, secret_span
from cheap_labor.redaction.places import Place, Syntax, place_of
from cheap_labor.redaction.unnamed_values import unnamed
from cheap_labor.redaction.variable_names import telling_names

# A key is surely a secret: by its own form, or as one of the project's. A value only stands where one would.
SecretKind = Literal["key", "value"]

_MOST_REMEMBERED = 50_000
_LONG_VALUE = 200


class Secret(NamedTuple):
    start: int
    end: int
    kind: SecretKind


# Hashing a text is far quicker than searching it, and the same files are read again and again.
_remembered: dict[tuple[int, int, str], Sequence[Secret]] = {}


def find_by_pattern(text: str, path: str | None = None) -> Sequence[Secret]:
    """In order and without overlaps. `path` tells code, settings, tests and secret files apart."""
    key = hash(text), len(text), path or ""
    if (secrets := _remembered.get(key)) is None:
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.clear()
        secrets = _remembered[key] = merged(_secrets(text, path or ""))
    return secrets


def merged(secrets: Iterable[Secret]) -> Sequence[Secret]:
    """In order, with those that touch made one."""
    result: list[Secret] = []
    for secret in sorted(secrets):
        if result and secret.start <= result[-1].end:
            last = result[-1]
            result[-1] = Secret(last.start, max(last.end, secret.end), min(last.kind, secret.kind))
        elif secret.start < secret.end:
            result.append(secret)
    return tuple(result)


def _secrets(text: str, path: str) -> Iterator[Secret]:
    place = place_of(path)
    if sensitive.is_secret_file(path):
        place = Place("settings", "real")
        yield from (Secret(entry.start, entry.end, "value") for entry in secret_files.secret_entries(text))
    yield from (Secret(*span, "key") for span in key_formats.keys(text, place))
    yield from (Secret(*span, "value") for span in key_formats.lone_key_lines(text))
    for candidate in _candidates(text, place.syntax):
        if span := secret_span(candidate, text, place):
            yield Secret(*span, "value")
    if path:  # messages and output are full of ids
        yield from (Secret(*span, "value") for span in unnamed(text, path))
    if place.syntax != "code":
        for candidate in separated_values.in_kubernetes_secrets(text):
            if span := secret_span(candidate, text, place):
                yield Secret(*span, "key")


def _candidates(text: str, syntax: Syntax) -> Iterator[Candidate]:
    lowered = text.encode("ascii", "replace").lower().decode()  # keeps every offset
    yield from credential_syntax.credentials(text, lowered)
    yield from separated_values.in_sql_rows(text, lowered)
    long_value_end = table_end = 0
    for name in telling_names(text, lowered):
        # Names inside what was already taken are skipped, or a long line or table takes quadratic time.
        if name.start < long_value_end:
            continue
        for candidate in assigned(text, name, syntax):
            if candidate.end - name.end > _LONG_VALUE and name.role == "password":
                long_value_end = candidate.end
            yield candidate
        yield from separated_values.separated(text, name, syntax)
        if syntax != "code" and name.start >= table_end:
            cells = list(separated_values.in_columns(text, name))
            if len(cells) > _LONG_VALUE:
                table_end = cells[-1].end
            yield from cells
