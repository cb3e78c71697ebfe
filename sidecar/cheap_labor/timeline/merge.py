"""Takes one author's changes out of a file, and leaves what others did to it."""

import stat
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from cheap_labor.timeline.contents import Contents
from cheap_labor.timeline.versions import PathChange, Version

LARGEST_MERGED = 10 << 20
# Finding the most lines in common takes a bit of memory for each pair of lines.
_MOST_PAIRS = 100_000_000


class Conflict(Exception):
    """Both changed the same thing. `line` is near it in the other's version, if the file is text."""

    def __init__(self, line: int | None = None) -> None:
        self.line = line


class _Hunk(NamedTuple):
    """The base's lines from `start` up to `end` become `lines`, which begin at line `at` of that side."""

    start: int
    end: int
    lines: tuple[bytes, ...]
    at: int


def without(contents: Contents, own: Sequence[PathChange], now: Version | None) -> Version | None:
    """The file as it would be had the changes `own`, oldest first, never been made.

    It starts from before the first of them, and replays whatever happened between and after them.
    """
    result = own[0].before
    others = [(earlier.after, later.before) for earlier, later in pairwise(own)]
    for base, theirs in [*others, (own[-1].after, now)]:
        result = _merged(contents, base, result, theirs)
    return result


def _merged(
    contents: Contents, base: Version | None, ours: Version | None, theirs: Version | None
) -> Version | None:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if theirs is None and base and not base.is_saved:  # it was too large to replace, and has been moved away
        return ours
    if base is None or ours is None or theirs is None:
        raise Conflict
    if not all(stat.S_ISREG(each.mode) and each.is_saved for each in (base, ours, theirs)):
        raise Conflict
    mode = ours.mode if theirs.mode == base.mode else theirs.mode
    if theirs.content in (base.content, ours.content):
        return Version(ours.content, mode)
    if ours.content == base.content:
        return Version(theirs.content, mode)
    merged = merge_lines(*(_mergeable(contents, each) for each in (base, ours, theirs)))
    return Version(contents.save(merged, like=theirs.content), mode)


def _mergeable(contents: Contents, version: Version) -> bytes:
    size = contents.size(version.content)
    if size is None or size > LARGEST_MERGED:
        raise Conflict
    content = contents.read(version.content)
    if b"\0" in content:
        raise Conflict
    return content


def merge_lines(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Unlike git, it merges changes to neighbouring lines, as when both added to the end of a file."""
    # Git converts a whole file's line ends when it checks it out, as after a stash.
    if (ending := _line_ending(theirs)) and _line_ending(base) not in (None, ending):
        base, ours = (side.replace(b"\r\n", b"\n").replace(b"\n", ending) for side in (base, ours))
    lines = base.split(b"\n")
    our_hunks, their_hunks = (_hunks(lines, side.split(b"\n")) for side in (ours, theirs))
    made_by_both = {hunk[:3] for hunk in their_hunks}
    hunks = sorted([*their_hunks, *(hunk for hunk in our_hunks if hunk[:3] not in made_by_both)])
    for first, second in pairwise(hunks):
        is_same_gap = first.start == first.end == second.start == second.end
        # Both may have put the same line back, and it mustn't stand twice.
        is_repeated = first.end == second.start and any(map(bytes.strip, {*first.lines} & {*second.lines}))
        if second.start < first.end or is_same_gap or is_repeated:
            raise Conflict((first if first in their_hunks else second).at + 1)
    merged: list[bytes] = []
    position = 0
    for hunk in hunks:
        merged += [*lines[position : hunk.start], *hunk.lines]
        position = hunk.end
    return b"\n".join(merged + lines[position:])


def _line_ending(text: bytes) -> bytes | None:
    """None unless there is just one kind."""
    all_kinds, crlf = text.count(b"\n"), text.count(b"\r\n")
    if all_kinds == 0 or 0 < crlf < all_kinds:
        return None
    return b"\r\n" if crlf else b"\n"


def _hunks(base: list[bytes], side: list[bytes]) -> list[_Hunk]:
    numbers: dict[bytes, int] = {}
    old, new = ([numbers.setdefault(line, len(numbers)) for line in lines] for lines in (base, side))
    if len(old) * len(new) <= _MOST_PAIRS:
        opcodes = Indel.opcodes(old, new)
    else:
        opcodes = Levenshtein.opcodes(old, new, score_hint=64)
    hunks: list[_Hunk] = []
    for tag, start, end, at, side_end in opcodes.as_list():
        if tag == "equal":
            continue
        if hunks and hunks[-1].end == start:
            earlier = hunks.pop()
            start, at = earlier.start, earlier.at
        hunks.append(_Hunk(start, end, tuple(side[at:side_end]), at))
    return hunks
