"""Pairs deleted files with untracked ones. Git sees a move only once both of its ends are staged."""

import os
import stat
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from rapidfuzz.distance import Indel

from cheap_labor.base.errors import UserError
from cheap_labor.diff.file_diff import FileDiff
from cheap_labor.files import text
from cheap_labor.git.objects import small_blobs
from cheap_labor.project.workdir import Workdir

_MOST_FILES = 500
_MOST_NAMESAKES = 5
_LARGEST = 1 << 20
_LEAST_SHARED = 0.5


class MovedFile(NamedTuple):
    """`source` is the diff that deletes the file at its old path. `mode` is the one that it has now."""

    source: FileDiff
    before: bytes
    after: bytes
    mode: str


def find(workdir: Workdir, deleted: Sequence[FileDiff], untracked: Sequence[str]) -> dict[str, MovedFile]:
    """The untracked files that have a deleted one's content, or its name and most of its lines, by path.

    After `git rm --cached`, a file is its own source.
    """
    if not (0 < len(deleted) <= _MOST_FILES and 0 < len(untracked) <= _MOST_FILES):
        return {}
    blobs = small_blobs(workdir.project.require_git(), [each.old_blob for each in deleted], _LARGEST)
    gone = {each: blob for each, blob in zip(deleted, blobs, strict=True) if blob}
    by_path = {each.old_path: each for each in gone}
    by_content = {blob: each for each, blob in gone.items()}
    namesakes: defaultdict[str, list[FileDiff]] = defaultdict(list)
    for each in gone:
        namesakes[os.path.basename(each.old_path)].append(each)
    found = {}
    for target in sorted(untracked, key=lambda path: path not in by_path):
        if (after := _content(workdir, target)) is None:
            continue
        named_alike = namesakes[os.path.basename(target)][:_MOST_NAMESAKES]
        alike = (each for each in named_alike if each in gone and _are_alike(gone[each], after))
        source = by_path.get(target) or by_content.get(after) or next(alike, None)
        if source in gone:
            mode = "100755" if (workdir.folder / target).stat().st_mode & stat.S_IXUSR else "100644"
            found[target] = MovedFile(source, gone.pop(source), after, mode)
    return found


def _content(workdir: Workdir, path: str) -> bytes | None:
    with suppress(UserError, OSError):
        if not (workdir.folder / path).is_symlink():
            return text.read_bytes(workdir.folder, workdir.path(path), _LARGEST)
    return None


def _are_alike(before: bytes, after: bytes) -> bool:
    is_text = text.is_text(before) and text.is_text(after)
    return is_text and Indel.normalized_similarity(before.splitlines(), after.splitlines()) >= _LEAST_SHARED
