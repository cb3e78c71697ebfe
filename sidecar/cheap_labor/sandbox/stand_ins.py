"""What sandboxed code reads in place of a secret file: its text, with each secret masked."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from cheap_labor.base import files
from cheap_labor.base.errors import UserError
from cheap_labor.base.stat_cache import StatCache
from cheap_labor.redaction import scope
from cheap_labor.redaction.mask import MASK, redact

_LARGEST = 1 << 20


@dataclass(frozen=True)
class StandIn:
    content: bytes
    is_masked: bool


class StandIns:
    def __init__(self) -> None:
        self._known: dict[str, StatCache[StandIn | None]] = {}

    def of(self, path: str, name: str) -> StandIn | None:
        """For the file at `path`, known as `name`. What isn't text can't be masked, so it has none."""
        cache = self._known.setdefault(path, StatCache())
        return cache.get([path], lambda: _masked(path, name), key=name)


def _masked(path: str, name: str) -> StandIn | None:
    try:
        text = _read_in_place(path).decode()
    except (OSError, UserError, UnicodeError):
        return None
    if "\0" in text:
        return None
    with scope.using(None):  # it outlasts the chat that it was first made for
        shown = redact(text, name)
    if shown == text:
        return StandIn(text.encode(), is_masked=False)
    return StandIn(_parsable(shown, name).encode(), is_masked=True)


def _parsable(masked: str, name: str) -> str:
    """The mask's brackets would be an IPv6 address in a URL, and a list in YAML."""
    bare = MASK.strip("[]")
    if name.lower().endswith((".yaml", ".yml")):
        return masked.replace(MASK, bare)
    return masked.replace(f"{MASK}@", f"{bare}@")


def _read_in_place(path: str) -> bytes:
    """A running command could have put a link on the way, to a file that it may not see."""
    if sys.platform != "linux":
        return files.read_regular(Path(path), _LARGEST)  # there the text is judged, and never shown
    file = os.open(path, os.O_PATH)
    try:
        opened = Path(f"/proc/self/fd/{file}")
        if os.readlink(opened) != path:
            raise FileNotFoundError(path)
        return files.read_regular(opened, _LARGEST)
    finally:
        os.close(file)
