"""Path identity: what the standard accepts as a stored key, and what people type instead."""

import posixpath
import re
from collections.abc import Iterable

_FAULTS = {
    "it is empty": r"\A\Z",
    "it holds a NUL or an unpaired surrogate": r"[\x00\ud800-\udfff]",
    "it holds a backslash": r"\\",
    "it is absolute": r"\A/|\A[A-Za-z]:",
    "it has a `.` or `..` segment": r"(?:\A|/)\.\.?(?:/|\Z)",
    "it has a doubled or trailing slash": r"//|/\Z",
}


def fault(key: str) -> str | None:
    """Why `key` is no valid stored key, or None if it is one."""
    if _is_plain(key):
        return None
    return next((reason for reason, pattern in _FAULTS.items() if re.search(pattern, key)), None)


def respelled(typed: str) -> str | None:
    """The key that a person meant by `typed`. Only `manual` gets this: other keys are never repaired."""
    if typed == typed.strip() and not fault(typed):
        return typed
    slashed = typed.strip().replace("\\", "/")
    key = posixpath.normpath(slashed)
    return None if ".." in slashed.split("/") or fault(key) else key


def are_plain(names: Iterable[str]) -> bool:
    """A quick check of many keys at once. True means that none has a fault; false, that one may."""
    return _is_plain("/".join(names))


def _is_plain(key: str) -> bool:
    """True of nearly every key, and ten times quicker than the patterns."""
    closed = f"/{key}/"
    has_odd_segment = "//" in closed or "/./" in closed or "/../" in closed
    return key.isprintable() and not (has_odd_segment or "\\" in key or ":" in key)
