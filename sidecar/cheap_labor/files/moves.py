"""Pairs deleted files with untracked ones. Git sees a move only once both of its ends are staged."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from rapidfuzz.distance import Indel

from cheap_labor.base.errors import UserError
from cheap_labor.files import text
from cheap_labor.project.workdir import Workdir

_MOST_FILES = 500
_MOST_NAMESAKES = 5
_LARGEST = 1 << 20
_LEAST_SHARED = 0.5


class Deletion(NamedTuple):
    path: str
    mode: str
    blob: str


class Move(NamedTuple):
    source: Deletion
    before: bytes
    after: bytes
    mode: str


def find(workdir: Workdir, deleted: Sequence[Deletion], untracked: Sequence[str]) -> dict[str, Move]:
    """By target: a file with a deleted one's content, or with its name and most of its lines.

    After `git rm --cached`, a file is its own source.
    """
    if not (0 < len(deleted) <= _MOST_FILES and 0 < len(untracked) <= _MOST_FILES):
        return {}
    blobs = workdir.project.require_git().blobs([each.blob for each in deleted])
    gone = {each: blob for each, blob in zip(deleted, blobs, strict=True) if blob and len(blob) <= _LARGEST}
    by_path, by_content = {each.path: each for each in gone}, {blob: each for each, blob in gone.items()}
    namesakes: defaultdict[str, list[Deletion]] = defaultdict(list)
    for each in gone:
        namesakes[os.path.basename(each.path)].append(each)
    found = {}
    for target in sorted(untracked, key=lambda path: path not in by_path):
        if (after := _content(workdir, target)) is None:
            continue
        named_alike = namesakes[os.path.basename(target)][:_MOST_NAMESAKES]
        alike = (each for each in named_alike if each in gone and _are_alike(gone[each], after))
        source = by_path.get(target) or by_content.get(after) or next(alike, None)
        if source in gone:
            mode = "100755" if (workdir.folder / target).stat().st_mode & 0o100 else "100644"
            found[target] = Move(source, gone.pop(source), after, mode)
    return found


def _content(workdir: Workdir, path: str) -> bytes | None:
    with suppress(UserError, OSError):
        if not (workdir.folder / path).is_symlink():
            return text.read_bytes(workdir.folder, workdir.path(path), _LARGEST)
    return None


def _are_alike(before: bytes, after: bytes) -> bool:
    is_text = text.is_text(before + after)
    return is_text and Indel.normalized_similarity(before.splitlines(), after.splitlines()) >= _LEAST_SHARED
