"""The one place where secrets are masked, before text leaves for a model, a log or a receipt."""

import re
from collections.abc import Sequence
from typing import Any

from cheap_labor.base import paths
from cheap_labor.redaction.find import Secret, find_secrets

MASK = "[REDACTED]"

FILE_SECTION = re.compile(r"^(?=diff --git )", re.MULTILINE)
_NAMED_SIDE = re.compile(r"^(?:---|\+\+\+) (?!/dev/null)(.+?)\t?\r?$", re.MULTILINE)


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


def redact_diff(diff: str) -> Masked:
    """Masks a unified diff, reading each side of each file as that file's own text."""
    if isinstance(diff, Masked):
        return diff
    return Masked("".join(map(_redact_section, FILE_SECTION.split(diff))))


def _redact_section(section: str) -> str:
    header, marker, hunks = section.partition("\n@@")
    if not marker:
        return redact(section)
    names = [paths.decode_quoted(name) for name in _NAMED_SIDE.findall(header)] or [""]
    lines = (marker + hunks).split("\n")
    # A hunk's heading quotes some earlier line of the file, so it is masked as one.
    leads = [line.find("@@", 2) + 2 if line.startswith("@@") else 1 for line in lines]
    for name in dict.fromkeys(names):
        for other_side in "+-":
            numbers = [n for n, line in enumerate(lines) if not line.startswith((other_side, "\\"))]
            side = redact("\n".join(lines[n][leads[n] :] for n in numbers), name)
            for number, masked in zip(numbers, side.split("\n"), strict=True):
                lines[number] = lines[number][: leads[number]] + masked
    return redact(header) + "\n".join(lines)
