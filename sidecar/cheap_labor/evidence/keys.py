"""Path identity: what the standard accepts as a stored key, and what people type instead."""

import posixpath
import re

_FAULTS = {
    "it is empty": r"\A\Z",
    "it holds a NUL or an unpaired surrogate": r"[\x00\ud800-\udfff]",
    "it holds a backslash": r"\\",
    "it is absolute": r"\A/|\A[A-Za-z]:",
    "it has a `.` or `..` segment": r"(?:\A|/)\.\.?(?:/|\Z)",
    "it has a doubled or trailing slash": r"//|/\Z",
}
_ANY_FAULT = re.compile("|".join(_FAULTS.values()))


def fault(key: str) -> str | None:
    """Why `key` is no valid stored key, or None if it is one."""
    if not _ANY_FAULT.search(key):
        return None
    return next(reason for reason, pattern in _FAULTS.items() if re.search(pattern, key))


def respelled(typed: str) -> str | None:
    """The key that a person meant by `typed`. Only `manual` gets this: other keys are never repaired."""
    if typed == typed.strip() and not _ANY_FAULT.search(typed):
        return typed
    slashed = typed.strip().replace("\\", "/")
    key = posixpath.normpath(slashed)
    return None if ".." in slashed.split("/") or fault(key) else key
