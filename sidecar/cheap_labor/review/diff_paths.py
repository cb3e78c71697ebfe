"""A diff's paths, respelled as a plain `git diff` gives them, whichever tool and options made it."""

import json
import re
from dataclasses import dataclass

from cheap_labor.base import paths
from cheap_labor.redaction.mask import FILE_SECTION
from cheap_labor.review import scope

_PLAIN_SIDES = re.compile(r"^--- ([^\t\n]+).*\n\+\+\+ ([^\t\n]+).*\n(?=@@ )", re.MULTILINE)
# Prefixes can be anything or nothing, so they are known by what they leave: the same name twice.
_SAME_NAME_TWICE = re.compile(r'diff --git ("?)(?:[^/ ]+/)??(.{1,4096}?)"? "?(?:[^/ ]+/)??\2"?')
_MOVE = re.compile(r"^((?:rename|copy) (?:from|to)) (.+)$", re.MULTILINE)
_SIDE = re.compile(r"^(---|\+\+\+) (?!/dev/null)([^\t\n]+).*$", re.MULTILINE)


@dataclass(frozen=True)
class Section:
    """One file's piece of a diff. Its two names have no prefix."""

    header: str
    hunks: str
    old: str
    new: str

    @property
    def has_prefix(self) -> bool:
        first_line = self.header.partition("\n")[0]
        last_name = re.search(r' ("(?:\\.|[^"\\])*")$', first_line)
        if last_name:
            return paths.decode_quoted(last_name[1]) != self.new
        return not first_line.endswith(f" {self.new}")

    def respelled(self, folder: str) -> str:
        """`folder` is where the names start from: "" for the top of the repository, or else "path/"."""
        sides = {"---": _quoted(f"a/{folder}{self.old}"), "+++": _quoted(f"b/{folder}{self.new}")}
        _, newline, details = self.header.partition("\n")
        details = _SIDE.sub(lambda side: f"{side[1]} {sides[side[1]]}", details)
        details = _MOVE.sub(
            lambda move: f"{move[1]} {_quoted(folder + paths.decode_quoted(move[2]))}", details
        )
        return f"diff --git {sides['---']} {sides['+++']}{newline}{details}{self.hunks}"


def split(diff: str) -> tuple[str, list[Section]]:
    """What comes before the first file, such as a commit's message, and then each file."""
    diff = diff.replace("\r\n", "\n")
    if not FILE_SECTION.search(diff):
        diff = _PLAIN_SIDES.sub(r"diff --git \1 \2\n--- \1\n+++ \2\n", diff)
    preamble, *pieces = FILE_SECTION.split(diff)
    return preamble, list(map(_section, pieces))


def _section(piece: str) -> Section:
    header, marker, hunks = piece.partition("\n@@")
    if moved := _MOVE.findall(header):
        old, new = paths.decode_quoted(moved[0][1]), paths.decode_quoted(moved[-1][1])
    elif twice := _SAME_NAME_TWICE.fullmatch(header.partition("\n")[0]):
        quote, name = twice.groups()
        old = new = paths.decode_quoted(quote + name + quote)
    else:
        # Two unrelated names, as from `diff -u BACKUP FILE`. Either may be what marks the text as secret.
        new = scope.paths_in(piece)[-1]
        old = paths.decode_quoted(dict(_SIDE.findall(header)).get("---", new)).removeprefix("a/")
    return Section(header, marker + hunks, old, new)


def _quoted(name: str) -> str:
    """Git's escapes are JSON's, for the characters that names hold."""
    return json.dumps(name, ensure_ascii=False) if re.search(r'["\\\t\n]', name) else name
