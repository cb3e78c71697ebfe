"""Masks the secrets in a diff, reading each side of each file as that file's own text."""

from cheap_labor.diff.file_diff import Diff, FileDiff
from cheap_labor.diff.parse import parse_file
from cheap_labor.redaction.mask import redact


def mask_diff(diff: Diff) -> Diff:
    # The preamble may hold hunks too, as when a plain diff comes before git's.
    preamble = mask_file(parse_file(diff.preamble)).render()
    return Diff([mask_file(file) for file in diff.files], preamble)


def mask_file(file: FileDiff) -> FileDiff:
    """Sees only what the hunks show, and moves no line."""
    if not file.hunks:
        return file._replace(header=redact(file.header))
    # A line from the middle of a key is known only after a line end, so the first line gets one too.
    lines = ["", *file.hunks.split("\n")]
    # Once under each name, even if they are equal: the second pass can find what the first laid bare.
    paths = [file.old_path, file.new_path] if file.has_both_sides else [file.new_path]
    for path in paths:
        _mask_side(lines, path, other_side="+")
        _mask_side(lines, path, other_side="-")
    return file._replace(header=redact(file.header), hunks="\n".join(lines[1:]))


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
