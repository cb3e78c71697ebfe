"""The one place where secrets are masked, before text leaves for a model, a log or a receipt."""

from collections.abc import Sequence
from typing import Any

from cheap_labor.redaction.find import Secret, find_secrets

MASK = "[REDACTED]"


class Masked(str):
    """Text that `redact` has already seen, or that we wrote ourselves. It isn't masked again."""

    __slots__ = ()


def redact(text: str, path: str | None = None) -> Masked:
    """Masks values only, and moves no line. Give `path` for a file's whole content."""
    return text if isinstance(text, Masked) else mask(text, find_secrets(text, path))


def mask(text: str, secrets: Sequence[Secret]) -> Masked:
    pieces, position = [], 0
    for secret in secrets:
        pieces += [text[position : secret.start], MASK]
        position = secret.end
    return Masked("".join(pieces) + text[position:])


def redact_values(value: Any) -> Any:
    """A JSON value with each of its strings masked."""
    if isinstance(value, dict):
        return {key: redact_values(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact_values(item) for item in value]
    return redact(value).encode(errors="replace").decode() if isinstance(value, str) else value
