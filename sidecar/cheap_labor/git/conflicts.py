"""What is left to resolve in a merge or the like that has stopped."""

import re
from collections.abc import Mapping
from contextlib import suppress

from cheap_labor.base import files
from cheap_labor.base.errors import UserError
from cheap_labor.git.gateway import Git
from cheap_labor.git.status import Uncommitted

_LARGEST = 20 << 20
_MARKER = re.compile(rb"^(?:<{7,}|>{7,}) ", re.MULTILINE)
# By git's two letters for an unmerged file.
_KINDS = {
    "UU": "changed on both sides",
    "AA": "added on both sides",
    "DD": "deleted on both sides",
    "UD": "deleted on their side",
    "DU": "deleted on our side",
    "AU": "added on our side only",
    "UA": "added on their side only",
}


def has_markers(content: bytes) -> bool:
    return _MARKER.search(content) is not None


def unmerged(uncommitted: Mapping[str, Uncommitted]) -> list[str]:
    """The files that git still holds as conflicts, whether or not they have been put right."""
    return [key for key, entry in uncommitted.items() if entry.code in _KINDS]


def marked_resolved(git: Git) -> list[str]:
    """The files that were conflicts until `git add` or `git rm`, which don't look for markers."""
    entries = git.paths("ls-files", "-z", "--resolve-undo")
    return list(dict.fromkeys(entry.partition("\t")[2] for entry in entries))


def marker_line(git: Git, key: str) -> int | None:
    """The line of a file's first conflict marker."""
    with suppress(OSError, UserError):
        content = files.read_regular(git.folder / key, _LARGEST)
        if marker := _MARKER.search(content):
            return content.count(b"\n", 0, marker.start()) + 1
    return None


def unresolved(git: Git, uncommitted: Mapping[str, Uncommitted]) -> dict[str, str]:
    """Each unmerged file that nobody has dealt with, and what is the matter with it.

    Some conflicts leave no markers: git puts one side's file in place. Those stand until the file is touched.
    """
    stopped = files.signature(git.directories[0] / "MERGE_MSG")
    found = {}
    for key in unmerged(uncommitted):
        seen = files.signature(git.folder / key)
        if line := marker_line(git, key):
            found[key] = f"markers from line {line}"
        elif seen and stopped and seen.mtime_ns <= stopped.mtime_ns:
            found[key] = _KINDS[uncommitted[key].code]
    for key in marked_resolved(git):
        if key in uncommitted and (line := marker_line(git, key)):
            found[key] = f"markers from line {line}"
    return found


def prepared_message(git: Git) -> str:
    """The message that git has ready for the commit, without its comments."""
    with suppress(OSError, UserError):
        message = files.read_regular(git.directories[0] / "MERGE_MSG", _LARGEST).decode(errors="replace")
        return "\n".join(line for line in message.splitlines() if not line.startswith("#")).strip()
    return ""
