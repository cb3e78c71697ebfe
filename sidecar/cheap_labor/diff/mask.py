"""Masks the secrets in a diff, reading each side of each file as that file's own text."""

import re

from cheap_labor.diff.file_diff import Diff, FileDiff
from cheap_labor.diff.parse import parse_file
from cheap_labor.redaction.mask import redact

# Git cuts the line that a hunk's heading quotes at 80 bytes, and a part of a value can't be known.
_CUT_HEADING = re.compile(r"^(@@ [-+\d, ]+ @@) .{78,}", re.MULTILINE)


def mask_diff(diff: Diff) -> Diff:
    # The preamble may hold hunks too, as when a plain diff comes before git's.
    preamble = mask_file(parse_file(diff.preamble)).render()
    return Diff([mask_file(file) for file in diff.files], preamble)


def mask_file(file: FileDiff) -> FileDiff:
    """Sees only what the hunks show, and moves no line."""
    first_name = file.old_path if file.has_both_sides else file.new_path
    hunks = _mask_hunks(file.hunks, first_name)
    # Either name may be what marks the text as secret. And what one pass masks can lay more bare.
    if file.has_both_sides and (file.new_path != first_name or hunks != file.hunks):
        hunks = _mask_hunks(hunks, file.new_path)
    return file._replace(header=redact(file.header), hunks=hunks)


def _mask_hunks(hunks: str, path: str) -> str:
    # A line from the middle of a key is known only after a line end, so the first line gets one too.
    lines = ["", *_CUT_HEADING.sub(r"\1", hunks).split("\n")]
    _mask_side(lines, path, other_side="+")
    _mask_side(lines, path, other_side="-")
    return "\n".join(lines[1:])


def _mask_side(lines: list[str], path: str, other_side: str) -> None:
    starts = {
        number: _content_start(line)
        for number, line in enumerate(lines)
        if not line.startswith((other_side, "\\"))
    }
    side = redact("\n".join(lines[number][start:] for number, start in starts.items()), path)
    for (number, start), masked in zip(starts.items(), side.split("\n"), strict=True):
        lines[number] = lines[number][:start] + masked


def _content_start(line: str) -> int:
    """A hunk's heading quotes some earlier line of the file, so it is masked as one."""
    return line.find("@@", 2) + 2 if line.startswith("@@") else 1
