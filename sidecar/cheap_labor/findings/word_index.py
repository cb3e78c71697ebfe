"""Which files of one commit hold each word, and which seem to define it."""

import io
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cheap_labor import __version__
from cheap_labor.base.sensitive import is_secret_file
from cheap_labor.findings import contents
from cheap_labor.findings.words import defined_in, words_in
from cheap_labor.git.gateway import Git, GitError, join_paths, split_paths
from cheap_labor.git.listings import tree_differences, tree_files
from cheap_labor.git.objects import blob_sizes
from cheap_labor.syntax.parser import language_of

_MOST_BYTES = 100 << 20
_MOST_ENTRIES = 5_000_000
_DEFINED = "="  # put before a word, for the files that define it
_FILE_BITS = np.uint64(32)


class TooMuchText(Exception):
    """The index would take too long to make, or too much memory."""


@dataclass(frozen=True, eq=False)
class WordIndex:
    """`entries` is sorted. Each has a word's hash in its upper half, and a place in `paths` in its lower."""

    commit: str | None
    paths: list[str]
    entries: Any

    def at(self, git: Git, commit: str) -> "WordIndex":
        """The index of another commit. Only the files that differ are read."""
        if commit == self.commit:
            return self
        if self.commit is None:
            return self._with(git, commit, {path: blob for path, _, blob in tree_files(git, commit)})
        try:
            differences = tree_differences(git, self.commit, commit)
        except GitError:  # git no longer has our commit
            return EMPTY.at(git, commit)
        return self._with(git, commit, {path: each.new_blob for path, each in differences.items()})

    def _with(self, git: Git, commit: str, blobs: Mapping[str, str | None]) -> "WordIndex":
        paths = list(dict.fromkeys([*self.paths, *blobs]))
        is_kept = np.array([path not in blobs for path in paths], bool)
        files_of: dict[str, list[int]] = defaultdict(list)
        for file in np.flatnonzero(~is_kept).tolist():
            if blob := blobs[paths[file]]:
                files_of[blob].append(file)
        sizes = blob_sizes(git, files_of)
        if sum(size for size in sizes.values() if size <= contents.LARGEST) > _MOST_BYTES:
            raise TooMuchText
        pieces = [self.entries[is_kept[self.entries.astype(np.uint32)]]]
        total = len(pieces[0])
        for blob, content in contents.stored(git, sizes):
            for file in files_of[blob]:
                pieces.append(_entries(paths[file], contents.as_text(content), file))
                if (total := total + len(pieces[-1])) > _MOST_ENTRIES:
                    raise TooMuchText
        entries = np.concatenate(pieces)
        entries.sort(kind="stable" if self.commit else None)  # the stable sort gains from what is in order
        return WordIndex(commit, paths, entries)

    def holders(self, words: Collection[str], most: int) -> dict[str, list[str]]:
        """The files that hold each word. A word in more than `most` files is left out."""
        starts, ends = self._spans(words)
        return {
            word: self._paths(self._files(start, end)) if end > start else []
            for word, start, end in zip(words, starts, ends, strict=True)
            if end - start <= most
        }

    def definers(self, words: Collection[str], most: int) -> dict[str, list[str]]:
        found = self.holders([_DEFINED + word for word in words], most)
        return {word.removeprefix(_DEFINED): paths for word, paths in found.items()}

    def holders_of_all(self, words: Collection[str]) -> list[str]:
        """`words` isn't empty."""
        spans = sorted(zip(*self._spans(words), strict=True), key=lambda span: span[1] - span[0])
        files = self._files(*spans[0])
        for span in spans[1:]:
            others = self._files(*span)
            if len(files):
                files = files[others.take(others.searchsorted(files), mode="clip") == files]
        return self._paths(files)

    def to_bytes(self) -> bytes:
        content = io.BytesIO()
        paths = np.frombuffer(join_paths(self.paths), np.uint8)
        np.savez(content, version=__version__, commit=self.commit or "", paths=paths, entries=self.entries)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "WordIndex":
        """Damaged bytes, or another version's, give an empty index."""
        try:
            arrays = np.load(io.BytesIO(content))
            if arrays["version"] == __version__:
                return cls(str(arrays["commit"]), split_paths(arrays["paths"].tobytes()), arrays["entries"])
        except (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile):
            pass
        return EMPTY

    def _spans(self, words: Collection[str]) -> tuple[list[int], list[int]]:
        lowest = _hashes(words)
        highest = lowest | np.uint64(0xFFFFFFFF)
        return self.entries.searchsorted(lowest).tolist(), self.entries.searchsorted(highest).tolist()

    def _files(self, start: int, end: int) -> Any:
        return self.entries[start:end].astype(np.uint32)

    def _paths(self, files: Any) -> list[str]:
        return [self.paths[file] for file in files.tolist()]


EMPTY = WordIndex(None, [], np.zeros(0, np.uint64))


def _hashes(words: Collection[str]) -> Any:
    return np.fromiter(map(zlib.crc32, map(str.encode, words)), np.uint64, len(words)) << _FILE_BITS


def _entries(path: str, text: str, file: int) -> Any:
    # A secret file has none, or a model could test its guesses by the advice that it gets.
    words = set() if is_secret_file(path) else words_in(text)
    if language_of(path):
        words.update(_DEFINED + name for name in defined_in(text))
    return _hashes(words) | np.uint64(file)
