"""What paths alone suggest: a test and its source, a header and its body, neighbours in a folder."""

import functools
import os
import re
import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cheap_labor.history.journal import Array

# The columns of `traits`. Each is a hash; the two for words have one bit set for each word.
STEM, FOLDER, EXTENSION, FAMILY, NAME_WORDS, PATH_WORDS, IS_TEST, IS_PROSE = range(8)

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\x00-\x7f]+")
_TEST_WORDS = {"test", "spec", "testing"}
_PROSE = {"md", "mdx", "rst", "txt", "adoc", ""}
_MOST_REMEMBERED = 1 << 16
_ROW = struct.Struct("=8Q")


class _Words(NamedTuple):
    """`hash` and `bits` leave out the words that mark a test."""

    hash: int
    bits: int
    say_test: bool


def traits(paths: Sequence[str]) -> Array:
    """A row for each path. A family is the files of one folder that share an extension."""
    row = _remembered_row if len(paths) <= _MOST_REMEMBERED else _row
    return np.frombuffer(b"".join(map(row, paths)), np.uint64).reshape(-1, 8)


def is_test(path: str) -> bool:
    return bool(traits([path])[0, IS_TEST])


def overlap(first: Array, second: Array) -> Array:
    """The share of their words that two sets of word bits have in common."""
    share: Array = np.bitwise_count(first & second) / np.maximum(np.bitwise_count(first | second), 1)
    return share


def _row(path: str) -> bytes:
    folder, _, name = path.rpartition("/")
    stem, extension = os.path.splitext(name)
    own, above = _words(stem), _words(folder)
    return _ROW.pack(
        own.hash,
        *_place(folder, extension),
        own.bits,
        own.bits | above.bits,
        own.say_test or above.say_test,
        extension[1:] in _PROSE,
    )


_remembered_row = functools.lru_cache(_MOST_REMEMBERED)(_row)


@functools.lru_cache(maxsize=1024)
def _place(folder: str, extension: str) -> tuple[int, int, int]:
    return _hash(folder), _hash(extension), _hash(f"{folder}/{extension}")


@functools.lru_cache(maxsize=1024)
def _words(text: str) -> _Words:
    words = [word.lower().removesuffix("s") for word in _WORD.findall(text)]
    telling = [word for word in words if word not in _TEST_WORDS]
    bits = sum({1 << _hash(word) % 64 for word in telling})
    return _Words(_hash("".join(telling)), bits, len(telling) < len(words))


def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="surrogatepass"))
