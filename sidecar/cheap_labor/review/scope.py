"""What a review covers: the files of a diff, and a digest of each one's content."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path

from cheap_labor.base import files, paths
from cheap_labor.redaction.mask import FILE_SECTION

# By key. None stands for a file that doesn't exist.
Digests = dict[str, str | None]
# In place of a digest, for a file that the reviewer saw in some other state: stale from the start.
UNSEEN = "unseen"

_MOVED = re.compile(r"^(?:rename from|rename to|copy to) (.+)$", re.MULTILINE)
_SIDE = re.compile(r"^(?:---|\+\+\+) (?!/dev/null)([^\t\n]+)", re.MULTILINE)
_PREFIX = re.compile(r"[abciow]/")


def digests(root: Path, keys: Iterable[str]) -> Digests:
    """A file is read again only after it has changed."""
    return {
        key: _digest(root, key, seen) if files.is_settled(seen) else files.digest(root / key)
        for key, seen in signatures(root, keys).items()
    }


def signatures(root: Path, keys: Iterable[str]) -> dict[str, files.Signature | None]:
    return {key: files.signature(f"{root}/{key}") for key in keys}


@functools.lru_cache(maxsize=10_000)
def _digest(root: Path, key: str, _: files.Signature | None) -> str | None:
    return files.digest(root / key)


def sections(diff: str) -> list[str]:
    """One piece of a git diff for each file."""
    return FILE_SECTION.split(diff)[1:]


def paths_in(section: str) -> list[str]:
    """The file of one section, or both names of a moved one."""
    header = section.partition("\n@@")[0]
    if moved := _MOVED.findall(header):
        return list(map(paths.decode_quoted, moved))
    if sides := _SIDE.findall(header):
        name = paths.decode_quoted(sides[-1])
    else:  # as for a binary file, whose first line holds the same name twice
        twice = header.partition("\n")[0].removeprefix("diff --git ")
        name = paths.decode_quoted(twice[len(twice) // 2 + 1 :])
    return [name[2:] if _PREFIX.match(name) else name]
