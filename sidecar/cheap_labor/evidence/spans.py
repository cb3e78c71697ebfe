"""Where each value lies in the text of a valid JSON document."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from cheap_labor.evidence.problems import Location

_BETWEEN = re.compile(r"[\s,:]*")
_decoder = json.JSONDecoder()


@dataclass(frozen=True, slots=True)
class Span:
    """A value from `start` to `end`. `lead` is where its key starts, if it has one."""

    lead: int
    start: int
    end: int


class Spans:
    def __init__(self, text: str) -> None:
        self.text = text
        start = self._skip(0)
        self.root = Span(start, start, len(text.rstrip()))
        self._members: dict[Span, dict[str | int, Span]] = {}

    def members(self, parent: Span) -> dict[str | int, Span]:
        """By key for an object, by position for an array, and empty for anything else."""
        if parent not in self._members:
            self._members[parent] = dict(self._scan(parent)) if self.text[parent.start] in "{[" else {}
        return self._members[parent]

    def nearest(self, location: Location) -> Span:
        """The value at `location`, or the deepest one on the way to it."""
        span = self.root
        for step in location:
            if step not in self.members(span):
                break
            span = self.members(span)[step]
        return span

    def value(self, span: Span) -> object:
        return json.loads(self.text[span.start : span.end])

    def _scan(self, parent: Span) -> Iterator[tuple[str | int, Span]]:
        lead, number = self._skip(parent.start + 1), 0
        while lead < parent.end - 1:
            key, start = number, lead
            if self.text[parent.start] == "{":
                key, after_key = _decoder.raw_decode(self.text, lead)
                start = self._skip(after_key)
            end = _decoder.raw_decode(self.text, start)[1]
            yield key, Span(lead, start, end)
            lead, number = self._skip(end), number + 1

    def _skip(self, position: int) -> int:
        found = _BETWEEN.match(self.text, position)
        return found.end() if found else position
