"""The hunks of a unified diff between two contents."""

import difflib
import re
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Levenshtein

from cheap_labor.files import text


def hunks(
    before: tuple[str, bytes], after: tuple[str, bytes], context: int, masked: bool = True
) -> Iterator[str]:
    """Compares the real lines, and prints the masked ones."""
    old, new = (text.lines_of(text.shown(content, path, masked=masked)) for path, content in (before, after))
    numbers: dict[bytes, int] = {}
    real = [
        [numbers.setdefault(line, len(numbers)) for line in re.findall(rb"[^\n]*\n|[^\n]+", side[1])]
        for side in (before, after)
    ]
    for group in _groups(real[0], real[1], context):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield f"@@ -{_span(old_start, old_end)} +{_span(new_start, new_end)} @@\n"
        for tag, old_from, old_to, new_from, new_to in group:
            if tag != "equal":
                yield from _rows("-", old, old_from, old_to, before[1])
            yield from _rows(" " if tag == "equal" else "+", new, new_from, new_to, after[1])


def _rows(mark: str, lines: list[str], start: int, end: int, content: bytes) -> Iterator[str]:
    yield from (f"{mark}{line}\n" for line in lines[start:end])
    if start < end == len(lines) and not content.endswith(b"\n"):
        yield "\\ No newline at end of file\n"


def _groups(
    old: list[int], new: list[int], context: int
) -> Sequence[Sequence[tuple[str, int, int, int, int]]]:
    """difflib's grouping, on rapidfuzz's much quicker alignment."""
    steps: list[tuple[str, int, int, int, int]] = []
    for tag, old_from, old_to, new_from, new_to in Levenshtein.opcodes(old, new).as_list():
        if steps and "equal" not in (tag, steps[-1][0]):
            _, old_from, _, new_from, _ = steps.pop()
        steps.append((tag, old_from, old_to, new_from, new_to))
    matcher = difflib.SequenceMatcher()
    vars(matcher)["opcodes"] = steps
    return list(matcher.get_grouped_opcodes(context))


def _span(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"
