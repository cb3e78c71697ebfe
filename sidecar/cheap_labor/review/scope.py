"""What a review covers: a digest of the content of each file that the reviewer saw."""

import functools
from collections.abc import Iterable
from pathlib import Path

from cheap_labor.base import files
from cheap_labor.base.stat_cache import StatCache

# By key. None stands for a file that doesn't exist.
Digests = dict[str, str | None]
# In place of a digest, for a file that the reviewer saw in some other state: stale from the start.
UNSEEN = "unseen"


def digests(root: Path, keys: Iterable[str]) -> Digests:
    """A file is read again only after it has changed."""
    return {key: _digest(root, key) for key in keys}


def signatures(root: Path, keys: Iterable[str]) -> dict[str, files.Signature | None]:
    return {key: files.signature(f"{root}/{key}") for key in keys}


def _digest(root: Path, key: str) -> str | None:
    path = f"{root}/{key}"
    return _cache_of(path).get([path], lambda: files.digest(root / key))


@functools.lru_cache(maxsize=10_000)
def _cache_of(_path: str) -> StatCache[str | None]:
    return StatCache()
