"""The part of a diff that fits in a reply, and which files that part completes."""

from dataclasses import dataclass

from cheap_labor.base.phrases import shortened
from cheap_labor.diff.file_diff import Diff, FileDiff

_LONGEST_LINE = 2000


@dataclass(frozen=True)
class DiffPage:
    """`first` and `last` count the diff's lines from 1. `finished` files have their last line on the page."""

    lines: list[str]
    first: int
    last: int
    total: int
    finished: list[FileDiff]


def page(diff: Diff, first: int, room: int) -> DiffPage:
    """Lines from line `first`, in at most `room` characters. A very long line is shortened."""
    every_line = diff.render().split("\n")
    if not every_line[-1]:
        every_line.pop()
    lines = []
    for line in every_line[first - 1 :]:
        line = shortened(line, _LONGEST_LINE)
        room -= len(line) + 1
        if room < 0:
            break
        lines.append(line)
    last = first + len(lines) - 1
    return DiffPage(lines, first, last, len(every_line), _ending_between(diff, first, last))


def beginning(diff: Diff, room: int) -> tuple[str, list[FileDiff]]:
    """As many whole lines as fit in `room` characters, and the files that they show whole."""
    text, whole = diff.preamble, []
    for file in diff.files:
        text += file.render()
        if len(text) > room:
            break
        whole.append(file)
    return text[: text.rfind("\n", 0, max(room, 0)) + 1], whole


def _ending_between(diff: Diff, first: int, last: int) -> list[FileDiff]:
    found, end = [], diff.preamble.count("\n")
    for file in diff.files:
        end += file.render().count("\n")
        if end > last:
            break
        if end >= first:
            found.append(file)
    return found
