"""One file before and after a change: its hunks, and the definitions that they touch."""

import functools
from typing import NamedTuple

from cheap_labor.findings.contents import as_text, is_shown
from cheap_labor.syntax.grammars import grammar_of
from cheap_labor.syntax.source import Definition, Source

_LONGEST_HEADING = 40
_LONGEST_LINE = 500


class Hunk(NamedTuple):
    """The indexes of the lines that went, and of those that came."""

    removed: range
    added: range


class FileChange:
    """`old` is None for a new file, and `new` for a deleted one. What isn't text is empty."""

    def __init__(self, path: str, old: str | None, new: str | None) -> None:
        self.path, self.old, self.new = path, old, new
        self.old_lines = old.split("\n") if old else []
        self.new_lines = new.split("\n") if new else []
        self.grammar = grammar_of(path)
        self.before = Source(path, old, self.grammar) if old and self.grammar else None
        self.after = Source(path, new, self.grammar) if new and self.grammar else None

    @classmethod
    def of(
        cls, path: str, old: bytes | None, new: bytes | None, earlier: "FileChange | None" = None
    ) -> "FileChange":
        """What is known about an `earlier` change of the file is kept, as far as the texts are the same."""
        before = None if old is None else as_text(old)
        after = None if new is None else as_text(new)
        if new and not after and before:
            before = ""  # it became binary or too large, and has lost nothing that we can tell
        if earlier and (earlier.old, earlier.new) == (before, after):
            return earlier
        change = cls(path, before, after)
        if earlier and earlier.old == before:
            change.before = earlier.before
        return change

    @functools.cached_property
    def hunks(self) -> list[Hunk]:
        old, new = self.old_lines, self.new_lines
        start, end, shortest = 0, 0, min(len(old), len(new))
        while start < shortest and old[start] == new[start]:
            start += 1
        while end < shortest - start and old[-1 - end] == new[-1 - end]:
            end += 1
        whole = Hunk(range(start, len(old) - end), range(start, len(new) - end))
        if min(len(whole.removed), len(whole.added)) < 2:
            return [whole] if whole.removed or whole.added else []

        from rapidfuzz.distance import Indel  # slow to import

        hunks, old_at, new_at = [], start, start
        for same in Indel.editops(
            old[start : len(old) - end], new[start : len(new) - end]
        ).as_matching_blocks():
            hunk = Hunk(range(old_at, start + same.a), range(new_at, start + same.b))
            if hunk.removed or hunk.added:
                hunks.append(hunk)
            old_at, new_at = start + same.a + same.size, start + same.b + same.size
        return hunks

    def may_quote(self, value: str) -> bool:
        """False if a part of the file that holds `value` is masked as a secret, before or after."""
        return all(is_shown(value, text, self.path) for text in (self.old, self.new) if text)

    def adds_line(self, line: int) -> bool:
        return any(line - 1 in hunk.added for hunk in self.hunks)

    def line_now(self, old_line: int) -> int:
        """About where a line of the old text is in the new one."""
        hunk = next((each for each in reversed(self.hunks) if each.removed.start < old_line), None)
        if hunk is None:
            return old_line
        if old_line <= hunk.removed.stop:
            return max(1, min(hunk.added.start + old_line - hunk.removed.start, hunk.added.stop))
        return old_line + hunk.added.stop - hunk.removed.stop

    @functools.cached_property
    def heading_hunks(self) -> list[Hunk]:
        """Those that may touch a heading, an import or an export. Without any, nothing is parsed."""
        return [
            hunk
            for hunk in self.hunks
            if self._touches_heading(self.old_lines, hunk.removed)
            or self._touches_heading(self.new_lines, hunk.added)
        ]

    @functools.cached_property
    def old_definitions(self) -> list[Definition]:
        """Those whose heading changed or went."""
        return _touched(self.before, [hunk.removed for hunk in self.heading_hunks])

    @functools.cached_property
    def new_definitions(self) -> list[Definition]:
        """Those whose heading changed or came."""
        return _touched(self.after, [hunk.added for hunk in self.heading_hunks])

    @property
    def is_readable(self) -> bool:
        """Code with a syntax error seems to have lost names that it still has."""
        return self.after is None or self.after.is_well_formed

    def _touches_heading(self, lines: list[str], span: range) -> bool:
        if self.grammar is None or not span:
            return False
        # A list of parameters or of imported names may have begun above.
        start = span.start
        while start > max(0, span.start - _LONGEST_HEADING) and _continues(lines[start - 1]):
            start -= 1
        return any(self.grammar.heading.match(line[:_LONGEST_LINE]) for line in lines[start : span.stop])


def _continues(line: str) -> bool:
    code = line.partition("#")[0].partition("//")[0].rstrip()
    return code.endswith((",", "(")) or (code.endswith("{") and not line[0].isspace() and ")" not in code)


def _touched(source: Source | None, spans: list[range]) -> list[Definition]:
    if source is None:
        return []
    # An empty span lies between two lines, and touches only a heading that holds both.
    found = (each for span in spans for each in source.definitions_between(span.start + 1, span.stop))
    return list({(each.name, each.line): each for each in found}.values())
