"""What a review covers: a digest of the content of each file that the reviewer saw."""

import functools
from collections.abc import Iterable
from pathlib import Path

from cheap_labor.base import files
from cheap_labor.base.stat_cache import StatCache
from cheap_labor.git.gateway import Git
from cheap_labor.git.listings import tree_files
from cheap_labor.git.objects import small_blobs

# By key. None stands for a file that doesn't exist.
Digests = dict[str, str | None]
# In place of a digest, for a file that the reviewer saw in some other state: stale from the start.
UNSEEN = "unseen"
LARGEST_READ = 20 << 20


def digests(root: Path, keys: Iterable[str]) -> Digests:
    """A file is read again only after it has changed."""
    return {key: _digest(root, key) for key in keys}


def digests_at(git: Git, commit: str, keys: Iterable[str]) -> Digests:
    """Of the files in a commit. One that is too large to read is known by its blob's id."""
    blobs = {path: blob for path, _, blob in tree_files(git, commit)}
    found: Digests = dict.fromkeys(keys)
    for key in found.keys() & blobs.keys():
        (content,) = small_blobs(git, [blobs[key]], LARGEST_READ)
        found[key] = f"blob:{blobs[key]}" if content is None else files.digest_of(content)
    return found


def signatures(root: Path, keys: Iterable[str]) -> dict[str, files.Signature | None]:
    return {key: files.signature(f"{root}/{key}") for key in keys}


def _digest(root: Path, key: str) -> str | None:
    path = f"{root}/{key}"
    return _cache_of(path).get([path], lambda: files.digest(root / key))


@functools.lru_cache(maxsize=10_000)
def _cache_of(_path: str) -> StatCache[str | None]:
    return StatCache()
