"""Pairs deleted files with untracked ones. Git sees a move only once both of its ends are staged."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from rapidfuzz.distance import Indel

from cheap_labor.base.errors import UserError
from cheap_labor.workbench import text
from cheap_labor.workbench.bench import Workbench

_MOST_FILES = 500
_LARGEST = 1 << 20
_LEAST_SHARED = 0.5


class Move(NamedTuple):
    source: str
    before: bytes
    after: bytes


def find(bench: Workbench, deleted: dict[str, str], untracked: Sequence[str]) -> dict[str, Move]:
    """By target: a file with a deleted one's content, or with its name and most of its lines.

    `deleted` gives each path's blob.
    """
    if not (0 < len(deleted) <= _MOST_FILES and 0 < len(untracked) <= _MOST_FILES):
        return {}
    blobs = bench.project.require_git().blobs(list(deleted.values()))
    gone = {path: blob for path, blob in zip(deleted, blobs, strict=True) if blob and len(blob) <= _LARGEST}
    namesakes: defaultdict[str, list[str]] = defaultdict(list)
    for path in gone:
        namesakes[_name(path)].append(path)
    by_content = {content: path for path, content in gone.items()}
    found = {}
    for target in untracked:
        after = _content(bench, target)
        for source in [by_content[after]] if after in by_content else namesakes[_name(target)][:5]:
            if source in gone and _are_alike(gone[source], after):
                found[target] = Move(source, gone.pop(source), after)
                break
    return found


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _content(bench: Workbench, path: str) -> bytes:
    with suppress(UserError, OSError):
        if not (bench.folder / path).is_symlink():
            return text.read_bytes(bench.folder, bench.path(path), _LARGEST)
    return b""


def _are_alike(before: bytes, after: bytes) -> bool:
    if before == after or not text.is_text(before + after):
        return before == after
    return Indel.normalized_similarity(before.splitlines(), after.splitlines()) >= _LEAST_SHARED
