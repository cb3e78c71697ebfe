"""Search and replace on what a model sees of a file, leaving every other byte as it was.

The model sees masks for secrets and LF for CRLF. Matching on that view means that no search can
probe a secret, and that whatever the replacement keeps goes back as its original bytes.
"""

import bisect
import re
from collections.abc import Iterator

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import listed, shortened
from cheap_labor.files import text
from cheap_labor.redaction.find import find_secrets
from cheap_labor.redaction.mask import MASK

MASK_START = MASK[:-1]

_MOST_MATCHES = 10_000
_UNIT = re.compile(re.escape(MASK) + "|.", re.DOTALL)

# A piece of the new text: a range of the old one, or something new.
Piece = range | str


def replace(content: bytes, path: str, search: str, replacement: str, *, every: bool, largest: int) -> bytes:
    view = _View(text.decoded(content, path), path)
    search, replacement = search.replace("\r\n", "\n"), replacement.replace("\r\n", "\n")
    starts = view.find_all(search, overlapping=not every)
    if not starts:
        hint = ""
        if find_secrets(search, path):
            hint = f"Quote a secret-looking value as {MASK}, as reads show it. "
        raise UserError(f"The search text is not in {path}. {hint}{_nearest(view.text, search)}")
    if len(starts) > 1 and not every:
        lines = listed([str(view.text.count("\n", 0, start) + 1) for start in starts[:8]])
        raise UserError(
            f"The search text is in {path} {len(starts)} times, at lines {lines}. "
            "Add neighbouring lines to make it unique, or set replace_all."
        )
    if len(content) + len(starts) * (len(replacement) - len(search)) > largest:
        raise UserError(f"That would make {path} larger than the limit of {largest:,} bytes.")
    pieces: list[Piece] = []
    position = 0
    for start in starts:
        pieces.append(range(position, view.real(start)))
        pieces += view.rewritten(start, search, replacement)
        position = view.real(start + len(search))
    pieces.append(range(position, len(view.source)))
    result = "".join(
        each if isinstance(each, str) else view.source[each.start : each.stop] for each in pieces
    )
    view.require_still_masked(pieces, result)
    return text.encoded(result)


class _View:
    def __init__(self, source: str, path: str) -> None:
        self.source, self._path = source, path
        self._secrets = find_secrets(source, path)
        stand_ins = [(each.start, each.end, MASK) for each in self._secrets]
        stand_ins += [(*ending.span(), "\n") for ending in re.finditer("\r\n", source)]
        parts: list[str] = []
        self._view_ends, self._real_ends = [0], [0]
        self._inside_masks: set[int] = set()
        for start, end, shown in sorted(stand_ins):
            parts += [source[self._real_ends[-1] : start], shown]
            view_end = self._view_ends[-1] + len(parts[-2]) + len(shown)
            self._inside_masks.update(range(view_end - len(shown) + 1, view_end))
            self._view_ends.append(view_end)
            self._real_ends.append(end)
        self.text = text.legible("".join(parts) + source[self._real_ends[-1] :])

    def real(self, position: int) -> int:
        index = bisect.bisect_right(self._view_ends, position) - 1
        return self._real_ends[index] + position - self._view_ends[index]

    def find_all(self, search: str, *, overlapping: bool) -> list[int]:
        starts: list[int] = []
        start = self.text.find(search)
        while start >= 0:
            is_whole = self._inside_masks.isdisjoint((start, start + len(search)))
            if is_whole:
                starts.append(start)
            if len(starts) > _MOST_MATCHES:
                raise UserError(
                    f"The search text is in {self._path} over {_MOST_MATCHES:,} times. Make it longer."
                )
            start = self.text.find(search, start + (len(search) if is_whole and not overlapping else 1))
        return starts

    def rewritten(self, start: int, search: str, replacement: str) -> Iterator[Piece]:
        lead = ""
        if MASK in search + replacement:
            lead = self.text[self.text.rfind("\n", 0, start) + 1 : start]
        (old, old_at), (new, new_at) = _units(search, lead), _units(replacement, lead)
        line_end = self.source.find("\n", self.real(start))
        if line_end < 0:
            line_end = self.source.rfind("\n")
        newline = "\r\n" if line_end > 0 and self.source[line_end - 1] == "\r" else "\n"
        for tag, old_from, old_to, new_from, new_to in Levenshtein.opcodes(old, new).as_list():
            if tag == "equal":
                yield range(self.real(start + old_at[old_from]), self.real(start + old_at[old_to]))
            else:
                yield self._as_the_file_has_it(
                    replacement[new_at[new_from] : new_at[new_to]].replace("\n", newline)
                )

    def _as_the_file_has_it(self, inserted: str) -> str:
        """A file shown as Latin-1 must not get UTF-8 mixed in."""
        if inserted.isascii() or text.legible(self.source) == self.source:
            return inserted
        if max(inserted) > "\xff":
            raise UserError(f"{self._path} isn't UTF-8, so {max(inserted)!r} can't be written to it.")
        return inserted.encode("latin-1").decode("ascii", errors="surrogateescape")

    def require_still_masked(self, pieces: list[Piece], result: str) -> None:
        quotes_masks = MASK_START in self.source and not self._secrets
        if not quotes_masks and result.count(MASK_START) > self.source.count(MASK_START):
            raise UserError(
                f"That would write {MASK} into {self._path}. A masked value can only stay where it is, after "
                "the same text on its line. Edit around it, or ask the user to make this change."
            )
        masked = find_secrets(result, self._path) if self._secrets else []
        starts, old_starts = [each.start for each in masked], [each.start for each in self._secrets]
        position = 0
        for piece in pieces:
            if isinstance(piece, range):
                kept = slice(
                    bisect.bisect_left(old_starts, piece.start), bisect.bisect_left(old_starts, piece.stop)
                )
                for secret in self._secrets[kept]:
                    shift = position - piece.start
                    index = bisect.bisect_right(starts, secret.start + shift) - 1
                    if index < 0 or masked[index].end < secret.end + shift:
                        raise UserError(
                            f"That would unmask a secret in {self._path}. Ask the user to make this change."
                        )
            position += len(piece)


def _units(part: str, lead: str) -> tuple[list[str], list[int]]:
    """Characters and their offsets. A mask is one unit, known by the text before it on its line."""
    if MASK not in part:
        return list(part), list(range(len(part) + 1))
    units, offsets = [], []
    for unit in _UNIT.finditer(part):
        line = ""
        if unit[0] == MASK:
            line = (lead + part[: unit.start()]).rpartition("\n")[2].strip()
        units.append(line + unit[0])
        offsets.append(unit.start())
    return units, [*offsets, len(part)]


def _nearest(source: str, search: str) -> str:
    match = fuzz.partial_ratio_alignment(search[:300], source[: 1 << 20], score_cutoff=50)
    if match is None:
        return "Nothing is close to it. Read the file again."
    first = source.count(
        "\n", 0, match.dest_start + (source[match.dest_start : match.dest_start + 1] == "\n")
    )
    lines = source.split("\n")[first : first + min(search.count("\n") + 2, 20)]
    numbered = (f"{number}\t{shortened(line, 300)}" for number, line in enumerate(lines, first + 1))
    return "\n".join(["The nearest text is:", *numbered])
