"""A project's own secret values, and where they stand in a text, in their common encodings too."""

import base64
import html
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote, quote_plus

from cheap_labor.redaction.key_formats import without_public_blocks

SHORTEST = 8

_GRAM = 4
_MOST_REMEMBERED = 50_000
_RUN = re.compile(r"[A-Za-z\d+/_-]*+={0,2}")
_LONGEST_RUN = 100_000
_WRAPPED_BASE64 = re.compile(r"(?:^[A-Za-z\d+/]{60,76}\r?\n)+[A-Za-z\d+/=]*", re.MULTILINE)


class Occurrence(NamedTuple):
    start: int
    end: int
    value: str


class _Spelling(NamedTuple):
    text: str
    value: str
    is_base64: bool


class KnownValues:
    """Never changes, and lives in memory only. `names` are those that the values had in secret files."""

    def __init__(self, values: Iterable[str] = (), names: Iterable[str] = ()) -> None:
        self.values, self.names = frozenset(values), frozenset(names)
        # Any 7 bytes hold 4 that start at a multiple of 4. So one pass over a text's aligned groups finds
        # the few spellings that may be in it, however many are known.
        self._by_gram: dict[int, list[_Spelling]] = {}
        for value in self.values:
            for spelling in _spellings(value):
                tail = _as_bytes(spelling.text)[1 - 2 * _GRAM :]
                for offset in range(_GRAM):
                    gram = memoryview(tail[offset : offset + _GRAM]).cast("I")[0]
                    self._by_gram.setdefault(gram, []).append(spelling)
        self._remembered: dict[tuple[int, int], Sequence[Occurrence]] = {}

    def occurrences(self, text: str) -> Sequence[Occurrence]:
        if not self._by_gram:
            return ()
        key = hash(text), len(text)
        if (found := self._remembered.get(key)) is None:
            if len(self._remembered) > _MOST_REMEMBERED:
                self._remembered.clear()
            text = without_public_blocks(text)  # a public key is a part of the private one
            found = self._remembered[key] = (*self._search(text), *self._in_wrapped_base64(text))
        return found

    def _search(self, text: str) -> Iterator[Occurrence]:
        content = _as_bytes(text)
        grams = memoryview(content)[: len(content) // _GRAM * _GRAM].cast("I")
        for spelling in {each for gram in self._by_gram.keys() & grams for each in self._by_gram[gram]}:
            end = 0
            while (start := text.find(spelling.text, end)) >= 0:
                end = start + len(spelling.text)
                if spelling.is_base64:  # the characters beside it hold bits of the value too
                    start, end = _whole_run(text, start, end)
                yield Occurrence(start, end, spelling.value)

    def _in_wrapped_base64(self, text: str) -> Iterator[Occurrence]:
        for block in _WRAPPED_BASE64.finditer(text):
            for found in {each.value for each in self._search("".join(block[0].split()))}:
                for line in re.finditer(r"\S+", block[0]):
                    yield Occurrence(block.start() + line.start(), block.start() + line.end(), found)


def _as_bytes(text: str) -> bytes:
    return text.encode("ascii", "replace")


def _spellings(value: str) -> set[_Spelling]:
    content = value.encode(errors="replace")
    in_json = json.dumps(value)[1:-1]
    plain = {value, in_json, in_json.replace("/", "\\/"), repr(value)[1:-1], html.escape(value)}
    plain |= {
        quote(content),
        quote(content, safe=""),
        quote_plus(content),
        content.hex(),
        content.hex().upper(),
    }
    spellings = {_Spelling(text, value, False) for text in plain}
    for lead in range(3):  # how many bytes of its group come before it
        encoded = base64.b64encode(bytes(lead) + content).decode()
        own = encoded[(lead * 4 + 2) // 3 : (lead + len(content)) * 4 // 3]
        spellings |= {_Spelling(text, value, True) for text in (own, own.replace("+", "-").replace("/", "_"))}
    return spellings


def _whole_run(text: str, start: int, end: int) -> tuple[int, int]:
    before = _RUN.match(text[max(0, start - _LONGEST_RUN) : start][::-1])
    after = _RUN.match(text, end)
    assert before and after
    return start - len(before[0].rstrip("=")), after.end()
