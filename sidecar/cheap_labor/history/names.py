"""What paths alone suggest: a test and its source, a header and its body, neighbours in a folder."""

import functools
import os
import re
import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from cheap_labor.history.journal import Array

# The columns of `traits`. Each is a hash; the two for words have one bit set for each word.
STEM, FOLDER, EXTENSION, FAMILY, NAME_WORDS, PATH_WORDS, IS_TEST, IS_PROSE = range(8)

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\x00-\x7f]+")
_TEST_WORDS = {"test", "spec", "testing"}
_PROSE = {"md", "mdx", "rst", "txt", "adoc", ""}


def traits(paths: Sequence[str]) -> Array:
    """A row for each path. A family is the files of one folder that share an extension."""
    return np.frombuffer(b"".join(map(_traits, paths)), np.uint64).reshape(-1, 8)


def overlap(first: Array, second: Array) -> Array:
    """The share of their words that two sets of word bits have in common."""
    share: Array = np.bitwise_count(first & second) / np.maximum(np.bitwise_count(first | second), 1)
    return share


@functools.lru_cache(maxsize=1 << 16)
def _traits(path: str) -> bytes:
    folder, _, name = path.rpartition("/")
    stem, extension = os.path.splitext(name)
    own, above = _words(stem), _words(folder)
    telling = [word for word in own if word not in _TEST_WORDS]
    row = (
        *map(_hash, ("".join(telling), folder, extension, f"{folder}/{extension}")),
        _bits(telling),
        _bits(word for word in own + above if word not in _TEST_WORDS),
        not _TEST_WORDS.isdisjoint(own + above),
        extension[1:] in _PROSE,
    )
    return np.array(row, np.uint64).tobytes()


@functools.lru_cache(maxsize=1024)
def _words(text: str) -> tuple[str, ...]:
    return tuple(word.lower().removesuffix("s") for word in _WORD.findall(text))


def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="surrogatepass"))


def _bits(words: Iterable[str]) -> int:
    return sum({1 << _hash(word) % 64 for word in words})
