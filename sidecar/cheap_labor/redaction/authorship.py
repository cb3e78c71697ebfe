"""Follows a call's edits: which text the chat knows, and whether an edit could be a guess at the rest.

A chat has seen or typed everything in a file that it edits, but for the masks that the edit keeps.
"""

import bisect
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from cheap_labor.redaction import appearance, scope
from cheap_labor.redaction.find import Secret, find_secrets, find_whoever_wrote, line_around, line_of
from cheap_labor.redaction.mask import MASK, mask
from cheap_labor.redaction.scope import PendingLines
from cheap_labor.redaction.written_lines import digest, part_digest, real_name


def note_edit(path: str, before: str, after: str, kept: Sequence[Secret] = ()) -> None:
    """`kept` are the masked values of `before`, where they stand in `after`."""
    here = scope.current()
    if here is None or here.chat is None:
        return
    file, pending = here.folder / path, here.pending.setdefault(path, PendingLines())
    shown_before, masked_before = _lines(before, find_secrets(before, path))
    shown, masked = _lines(after, kept)
    new = shown - shown_before
    here.drafts[path, hash(after)] = kept
    pending.removed |= masked_before - masked
    # A diff shows no change between equal lines, whichever of the two came first.
    hidden = masked | pending.removed | here.chat.removed.get(file, set())
    pending.is_guess |= _fills_in(new, hidden) or _fills_in(shown, masked - masked_before)
    pending.written += [digest(file, line) for line in new]
    if kept:
        pending.written += _beside_masks(file, path, after, kept)
        pending.masked |= {digest(file, line_of(after, secret)) for secret in kept}


def note_rewrite(path: str, after: str, shown: str) -> None:
    """For a plan, which is written whole and at once. `shown` is `after` with the masks that it keeps."""
    kept, offset = [], 0
    for real, masked in zip(after.split("\n"), shown.split("\n"), strict=True):
        if MASK in masked and (line := re.fullmatch("(.+?)".join(map(re.escape, masked.split(MASK))), real)):
            spans = map(line.span, range(1, len(line.groups()) + 1))
            kept += [Secret(offset + start, offset + end, "value") for start, end in spans]
        offset += len(real) + 1
    note_edit(path, "", after, kept)
    remember()


def possible_guesses() -> list[str]:
    """The files in which the chat's text goes where a masked value is or was. No such value is looked at."""
    here = scope.current()
    pending = here.pending if here else {}
    return sorted({real_name(path) for path, each in pending.items() if each.is_guess})


def remember() -> None:
    """Called once the edits are on disk."""
    here = scope.current()
    if here is None or here.chat is None:
        return
    for path, pending in here.pending.items():
        here.chat.written.discard(pending.masked)
        here.chat.written.add(each for each in pending.written if each not in pending.masked)
        here.chat.note_removed(here.folder / path, pending.removed)
    here.pending.clear()


def _lines(text: str, secrets: Sequence[Secret]) -> tuple[set[str], set[str]]:
    """The lines that are shown whole, and the others as they are shown."""
    if not secrets:
        return set(text.split("\n")), set()
    pairs = list(zip(text.split("\n"), mask(text, secrets).split("\n"), strict=True))
    return {real for real, shown in pairs if real == shown}, {
        shown.strip() for real, shown in pairs if real != shown
    }


def _beside_masks(file: Path, path: str, text: str, kept: Sequence[Secret]) -> Iterable[bytes]:
    starts = [secret.start for secret in kept]
    for found in find_whoever_wrote(text, path):
        nearest = bisect.bisect_left(starts, found.end) - 1
        if nearest < 0 or kept[nearest].end <= found.start:
            column = len(line_around(text, found.start, found.end)[0])
            yield part_digest(digest(file, line_of(text, found)), column)


def _fills_in(lines: set[str], masked_lines: set[str]) -> bool:
    stripped = [line.strip() for line in lines] if masked_lines else []
    return any(_is_filled_in(masked.split(MASK), line) for masked in masked_lines for line in stripped)


def _is_filled_in(parts: list[str], line: str) -> bool:
    """Whether `line` is `parts` with values between them."""
    first, last = parts[0], parts[-1]
    if not (line.startswith(first) and line.endswith(last)) or not all(part in line for part in parts):
        return False
    filling = line[len(first) : len(line) - len(last)]
    if not any(parts):  # all mask, as in a private key
        return bool(re.fullmatch(r"[^\s()]{8,}", filling))
    return not appearance.is_no_secret(filling)
