"""Shortens a diff's very long lines to the parts that changed."""

from collections.abc import Iterator

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from cheap_labor.base.phrases import shortened

LONGEST = 2000

_AROUND = 100
# Aligning more than this would be slow, so all that lies between the first and last change counts as changed.
_LONGEST_ALIGNED = 200_000

_Span = tuple[int, int]


def fitted(lines: list[str], number: int) -> str:
    """The line at `number`, in at most `LONGEST` characters."""
    line = lines[number]
    if len(line) <= LONGEST:
        return line
    counterpart = _counterpart(lines, number)
    if counterpart is None:
        return shortened(line, LONGEST)
    if line[0] == "-":
        spans = [old for old, _ in _changed_spans(line[1:], counterpart[1:])]
    else:
        spans = [new for _, new in _changed_spans(counterpart[1:], line[1:])]
    return shortened(line[0] + _excerpts(line[1:], spans or [(0, LONGEST)]), LONGEST)


def _counterpart(lines: list[str], number: int) -> str | None:
    """The added line that replaces a removed one, or the other way round: the one at its place in its run."""
    if not lines[number].startswith(("-", "+")):
        return None
    start = end = number
    while start > 0 and lines[start - 1].startswith(("-", "+", "\\")):
        start -= 1
    while end < len(lines) and lines[end].startswith(("-", "+", "\\")):
        end += 1
    mark = lines[number][0]
    place = sum(line[0] == mark for line in lines[start:number])
    others = [line for line in lines[start:end] if line[0] not in (mark, "\\")]
    return others[place] if place < len(others) else None


def _changed_spans(old: str, new: str) -> Iterator[tuple[_Span, _Span]]:
    start = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[start:], new[start:])
    if max(len(old), len(new)) - start - tail > _LONGEST_ALIGNED:
        yield (start, len(old) - tail), (start, len(new) - tail)
        return
    for tag, old_start, old_end, new_start, new_end in Levenshtein.opcodes(old, new, score_hint=32).as_list():
        if tag != "equal":
            yield (old_start, old_end), (new_start, new_end)


def _excerpts(line: str, spans: list[_Span]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        start, end = max(position, start - _AROUND), min(len(line), end + _AROUND)
        if start > position:
            pieces.append(f"[…{start - position:,} unchanged…]")
        pieces.append(line[start:end])
        position = end
    if position < len(line):
        pieces.append(f"[…{len(line) - position:,} unchanged…]")
    return "".join(pieces)
