"""A cache for a value that is computed from files, checked by their `stat`."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic, TypeVar

from cheap_labor.base import files

Cached = TypeVar("Cached")


class StatCache(Generic[Cached]):
    """Holds one value, for as long as the files that it rests on are unchanged.

    Nothing is kept while one of them is too fresh for its `stat` to be trusted (`files.is_settled`).
    Threads may share a cache: at worst, two of them compute the value.
    """

    def __init__(self, *, follow_links: bool = False) -> None:
        self._follow_links = follow_links
        self._kept: tuple[object, Cached] | None = None

    def get(self, paths: Iterable[str | Path], compute: Callable[[], Cached], key: object = None) -> Cached:
        """The kept value, or else a new one from `compute`. `key` is whatever else the value depends on."""
        # Looked at before computing, so that a write made meanwhile shows at the next call.
        signatures = [files.signature(path, follow=self._follow_links) for path in paths]
        kept = self._kept
        if kept and kept[0] == (key, signatures):
            return kept[1]
        is_settled = all(map(files.is_settled, signatures))
        value = compute()
        self._kept = ((key, signatures), value) if is_settled else None
        return value
