"""Reads a unified diff into values. Rendering them gives back the same text."""

import re

from cheap_labor.base.paths import decode_quoted
from cheap_labor.diff.file_diff import Diff, FileDiff

SIDE_LINE = re.compile(r"^(---|\+\+\+) (?!/dev/null)([^\t\n]+).*$", re.MULTILINE)
MOVE_LINE = re.compile(r"^((?:rename|copy) (?:from|to)) (.+)$", re.MULTILINE)

_FILE_MARK = "diff --git "
_FILE_START = re.compile(f"^(?={_FILE_MARK})", re.MULTILINE)
_PLAIN_SIDES = re.compile(r"^--- ([^\t\n]+).*\n\+\+\+ ([^\t\n]+).*\n(?=@@ )", re.MULTILINE)
_BLOBS = re.compile(r"\nindex (\w+)\.\.(\w+)")
_DELETED_MODE = re.compile(r"\ndeleted file mode (\d+)")
# Prefixes can be anything or nothing, so they are known by what they leave: the same name twice.
_SAME_NAME_TWICE = re.compile(r'("?)(?:[^/ ]+/)??(.{1,4096}?)"? "?(?:[^/ ]+/)??\2"?')
# a/ and b/, and the letters of git's `diff.mnemonicPrefix`.
_USUAL_PREFIX = re.compile(r"\A[abciow]/")


def parse(text: str) -> Diff:
    """Each file starts at a `diff --git` line."""
    preamble, *pieces = _FILE_START.split(text)
    return Diff([parse_file(piece) for piece in pieces], preamble)


def with_git_headers(text: str) -> str:
    """Gives each file of a plain `diff -u` the first line that `parse` looks for."""
    if _FILE_START.search(text):
        return text
    return _PLAIN_SIDES.sub(r"diff --git \1 \2\n--- \1\n+++ \2\n", text)


def parse_file(piece: str) -> FileDiff:
    header, hunks = piece, ""
    if hunks_start := piece.find("\n@@") + 1:
        header, hunks = piece[:hunks_start], piece[hunks_start:]
    sides = dict(SIDE_LINE.findall(header))
    moves = dict(MOVE_LINE.findall(header))
    old_path, new_path = _paths(header.partition("\n")[0], sides, moves)
    blobs = _BLOBS.search(header)
    deleted = _DELETED_MODE.search(header)
    return FileDiff(
        old_path,
        new_path,
        header,
        hunks,
        is_rename="rename from" in moves,
        old_blob=blobs[1] if blobs else "",
        new_blob=blobs[2] if blobs else "",
        deleted_mode=deleted[1] if deleted else "",
        has_both_sides=len(sides) == 2,
        is_content_left_out="\nBinary files " in f"\n{piece}",
        is_binary_patch="\nGIT binary patch" in header,
    )


def _paths(first_line: str, sides: dict[str, str], moves: dict[str, str]) -> tuple[str, str]:
    if moves:
        names = [decode_quoted(name) for name in moves.values()]
        return names[0], names[-1]
    both = first_line.removeprefix(_FILE_MARK)
    if first_line.startswith(_FILE_MARK) and (name := _name_given_twice(both)):
        return name, name
    # Two unrelated names, as from `diff -u BACKUP FILE`. Either may be what marks the text as secret.
    last_name = sides.get("+++") or sides.get("---") or _second_half(both)
    new_path = _USUAL_PREFIX.sub("", decode_quoted(last_name))
    return decode_quoted(sides.get("---", new_path)).removeprefix("a/"), new_path


def _name_given_twice(both: str) -> str | None:
    name = _second_half(both)[2:]
    if both == f"a/{name} b/{name}":  # nearly always, and much quicker than the pattern
        return name
    if found := _SAME_NAME_TWICE.fullmatch(both):
        quote, name = found.groups()
        return decode_quoted(quote + name + quote)
    return None


def _second_half(both: str) -> str:
    return both[len(both) // 2 + 1 :]
