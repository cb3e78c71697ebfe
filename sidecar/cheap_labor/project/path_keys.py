"""Turns a path on this machine into its key: the name that the evidence has for that file."""

import functools
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from cheap_labor.base import paths
from cheap_labor.base.case_folding import folded, repository_ignores_case
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import listed

Resolver = Callable[[str], str]


class PathKeys:
    def __init__(self, root: Path, tracked: Callable[[], frozenset[str]]) -> None:
        self._root = root
        self._tracked = tracked
        self._spellings: tuple[frozenset[str], dict[str, str]] = frozenset(), {}

    def key(self, path: str, start: Path | None = None, resolve: Resolver = os.path.realpath) -> str | None:
        """The key of `path`, from `start` or the root. None if it lies outside. A link is its own key."""
        if "\0" in path:
            return None
        folder, name = os.path.split(os.path.join(start or self._root, path).rstrip("/"))
        key = paths.relative(self._root, os.path.normpath(os.path.join(resolve(folder), name)))
        as_typed = paths.relative(self._root, os.path.normpath(os.path.join(folder, name)))
        if key and as_typed and key != as_typed and key not in self._tracked():
            return None  # the standard lets a path through a linked folder name only a tracked file
        return self.tracked_spelling(key) if key else None

    def typed_key(self, path: str, cwd: Path) -> str:
        return self.typed_keys([path], cwd)[0]

    def typed_keys(self, typed: Iterable[str], cwd: Path, *, root_first: bool = False) -> list[str]:
        """The keys of typed paths: each from `cwd`, or from the root if it exists only there."""
        starts = dict.fromkeys([self._root, cwd] if root_first else [cwd, self._root])
        resolve = functools.cache(os.path.realpath)
        found = []
        for path in typed:
            keys = [key for start in starts if (key := self.key(path, start, resolve))]
            if not keys:
                raise UserError(f"{path} is not a file inside {self._root}. Give a path in that folder.")
            existing = filter(self.exists, keys) if len(keys) > 1 else iter(keys)
            found.append(next(existing, keys[0]))
        return found

    def exists(self, key: str) -> bool:
        """Whether the file is on disk or in the index."""
        return os.path.lexists(self._root / key) or key in self._tracked()

    def no_such_file(self, key: str) -> UserError:
        alike = sorted(
            name for name in self._tracked() if f"/{name}".casefold().endswith(f"/{key}".casefold())
        )
        advice = f"Did you mean {listed(alike, 5, ' or ')}?" if alike else "Check its spelling."
        return UserError(f"There is no file {key} in {self._root}. {advice}")

    def tracked_spelling(self, key: str) -> str:
        """On a file system that ignores case, `src/auth.ts` names the tracked `src/Auth.ts`."""
        if not self._ignores_case or key in (tracked := self._tracked()):
            return key
        if self._spellings[0] is not tracked:
            self._spellings = tracked, {folded(name): name for name in tracked}
        return self._spellings[1].get(folded(key), key)

    @functools.cached_property
    def _ignores_case(self) -> bool:
        return repository_ignores_case(self._root)
