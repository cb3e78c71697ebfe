"""The hunks of a unified diff between two contents."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from cheap_labor.files import text

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")


class FileVersion(NamedTuple):
    """`path` decides how the content is masked."""

    path: str
    content: bytes


class _ChangedLines(NamedTuple):
    """The old lines from `old_start` up to `old_end` give way to the new ones. Lines count from 0."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class _Side:
    def __init__(self, version: FileVersion, masked: bool) -> None:
        self.real_lines: list[bytes] = _LINE.findall(version.content)
        self._shown_lines = text.lines_of(text.shown(version.content, version.path, masked=masked))
        self._ends_in_newline = version.content.endswith(b"\n")

    def rows(self, mark: str, start: int, end: int) -> Iterator[str]:
        for line in self._shown_lines[start:end]:
            yield f"{mark}{line}\n"
        if start < end == len(self._shown_lines) and not self._ends_in_newline:
            yield "\\ No newline at end of file\n"


def hunks(before: FileVersion, after: FileVersion, context: int, *, masked: bool = True) -> str:
    """Compares the real lines, and prints the masked ones."""
    old, new = _Side(before, masked), _Side(after, masked)
    groups = _grouped(_changed_lines(old.real_lines, new.real_lines), context)
    return "".join(row for group in groups for row in _hunk(old, new, group, context))


def _changed_lines(old: list[bytes], new: list[bytes]) -> list[_ChangedLines]:
    """Aligned by rapidfuzz, which is much quicker than difflib. It gets a number for each distinct line."""
    numbers: dict[bytes, int] = {}
    old_numbers = [numbers.setdefault(line, len(numbers)) for line in old]
    new_numbers = [numbers.setdefault(line, len(numbers)) for line in new]
    changes: list[_ChangedLines] = []
    for tag, old_start, old_end, new_start, new_end in Levenshtein.opcodes(
        old_numbers, new_numbers
    ).as_list():
        if tag == "equal":
            continue
        if changes and changes[-1].old_end == old_start:
            changes[-1] = changes[-1]._replace(old_end=old_end, new_end=new_end)
        else:
            changes.append(_ChangedLines(old_start, old_end, new_start, new_end))
    return changes


def _grouped(changes: list[_ChangedLines], context: int) -> list[list[_ChangedLines]]:
    """Changes share a hunk where their context would meet."""
    groups: list[list[_ChangedLines]] = []
    for change in changes:
        if groups and change.old_start - groups[-1][-1].old_end <= 2 * context:
            groups[-1].append(change)
        else:
            groups.append([change])
    return groups


def _hunk(old: _Side, new: _Side, changes: list[_ChangedLines], context: int) -> Iterator[str]:
    first, last = changes[0], changes[-1]
    above = min(context, first.old_start)
    below = min(context, len(old.real_lines) - last.old_end)
    old_range = _range(first.old_start - above, last.old_end + below)
    new_range = _range(first.new_start - above, last.new_end + below)
    yield f"@@ -{old_range} +{new_range} @@\n"
    position = first.new_start - above
    for change in changes:
        yield from new.rows(" ", position, change.new_start)
        yield from old.rows("-", change.old_start, change.old_end)
        yield from new.rows("+", change.new_start, change.new_end)
        position = change.new_end
    yield from new.rows(" ", position, position + below)


def _range(start: int, end: int) -> str:
    """A hunk counts lines from 1, and places an empty range at the line before it."""
    first_line = start + 1 if end > start else start
    return f"{first_line},{end - start}"
