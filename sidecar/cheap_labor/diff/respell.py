"""Respells a diff's paths as a plain `git diff` gives them, whichever tool and options made it."""

import json
import re

from cheap_labor.base.paths import decode_quoted
from cheap_labor.diff.file_diff import FileDiff
from cheap_labor.diff.parse import MOVE_LINE, SIDE_LINE

_QUOTED_LAST_NAME = re.compile(r' ("(?:\\.|[^"\\])*")$')


def has_prefix(file: FileDiff) -> bool:
    """Whether the header puts something like `b/` before the path."""
    first_line = file.header.partition("\n")[0]
    if last_name := _QUOTED_LAST_NAME.search(first_line):
        return decode_quoted(last_name[1]) != file.new_path
    return not first_line.endswith(f" {file.new_path}")


def respelled(file: FileDiff, folder: str) -> FileDiff:
    """`folder` is where the paths start from: "" for the top of the repository, or else "path/"."""
    old_path, new_path = folder + file.old_path, folder + file.new_path
    sides = {"---": _quoted(f"a/{old_path}"), "+++": _quoted(f"b/{new_path}")}
    _, newline, details = file.header.partition("\n")
    details = SIDE_LINE.sub(lambda side: f"{side[1]} {sides[side[1]]}", details)
    details = MOVE_LINE.sub(lambda move: f"{move[1]} {_quoted(folder + decode_quoted(move[2]))}", details)
    header = f"diff --git {sides['---']} {sides['+++']}{newline}{details}"
    return file._replace(old_path=old_path, new_path=new_path, header=header)


def _quoted(name: str) -> str:
    """Git's escapes are JSON's, for the characters that names hold."""
    return json.dumps(name, ensure_ascii=False) if re.search(r'["\\\t\n]', name) else name
