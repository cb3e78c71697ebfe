"""Finds secret values in text, by pattern. No span crosses a line end."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from cheap_labor.base import sensitive
from cheap_labor.redaction import assigned_values, known_formats, secret_files

# A key is a secret by its own form. A value is one only by what stands around it.
SecretKind = Literal["key", "value"]

_MOST_REMEMBERED = 50_000


class Secret(NamedTuple):
    start: int
    end: int
    kind: SecretKind


# Hashing a text is twenty times quicker than searching it, and the same files are read again and again.
_remembered: dict[tuple[int, int, str | None], Sequence[Secret]] = {}


def find_secrets(text: str, path: str | None = None) -> Sequence[Secret]:
    """In order and without overlaps. `path` tells source code from settings and from secret files."""
    key = hash(text), len(text), path
    if (secrets := _remembered.get(key)) is None:
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.clear()
        secrets = _remembered[key] = _searched(text, path or "")
    return secrets


def _searched(text: str, path: str) -> Sequence[Secret]:
    lowered = text.encode("ascii", "replace").lower().decode()  # keeps every offset
    values = [*known_formats.credentials(text, lowered), *assigned_values.assigned(text, lowered, path)]
    if sensitive.is_secret_file(path):
        values += secret_files.every_value(text)
    found = [Secret(*span, "key") for span in known_formats.keys(text)]
    merged: list[Secret] = []
    for secret in sorted(found + [Secret(*span, "value") for span in values]):
        if merged and secret.start <= merged[-1].end:
            last = merged[-1]
            merged[-1] = Secret(last.start, max(last.end, secret.end), min(last.kind, secret.kind))
        elif secret.start < secret.end:
            merged.append(secret)
    return tuple(merged)
