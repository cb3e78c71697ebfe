"""What a search can't see in its files. These answers never depend on what is searched for."""

import functools
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cheap_labor.base import files, paths
from cheap_labor.base.errors import UserError
from cheap_labor.files import text
from cheap_labor.redaction import scope
from cheap_labor.redaction.find import find_secrets

_SECONDS = 0.25
_MOST_EXAMINED = 500


class MaskedFiles:
    """Remembers, of the files in a folder, which have masked values and which are too large to read."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: object = None
        self._clean: dict[str, files.Signature] = {}
        self._masked: set[str] = set()
        self._sized: set[str] = set()
        self._large: set[str] = set()

    def any_among(self, names: Sequence[str]) -> bool | None:
        """None if they are too many to look at, or if time ran out. The next call then goes on from there."""
        here = scope.current()
        known = here.known(False) if here else None
        if known is not self._known:
            self._known, self._clean = known, {}
        if self._masked and any(map(self._is_masked, self._masked.intersection(names))):
            return True
        if len(names) > _MOST_EXAMINED:
            return None
        deadline = time.monotonic() + _SECONDS
        top, clean = f"{self._folder}/", self._clean
        for path in names:
            seen = files.signature(top + path)
            if seen is None or clean.get(path) == seen:
                continue
            if time.monotonic() > deadline:
                return None
            is_settled = files.is_settled(seen)
            if self._is_masked(path):
                return True
            if is_settled:
                clean[path] = seen
        return False

    def too_large_among(self, names: Sequence[str]) -> set[str]:
        """By their size when first seen. Naming them only where git finds a match would probe them."""
        for path in set(names) - self._sized:
            self._sized.add(path)
            with suppress(OSError):
                if os.lstat(f"{self._folder}/{path}").st_size > text.LARGEST:
                    self._large.add(path)
        return self._large.intersection(names) if self._large else set()

    def _is_masked(self, path: str) -> bool:
        self._masked.discard(path)
        with suppress(UserError, OSError):
            content = text.read_bytes(self._folder, paths.contained(self._folder, path))
            if find_secrets(text.with_lf(text.decoded(content, path)), path):
                self._masked.add(path)
        return path in self._masked


@functools.lru_cache(maxsize=24)
def masked_files(folder: Path) -> MaskedFiles:
    return MaskedFiles(folder)
