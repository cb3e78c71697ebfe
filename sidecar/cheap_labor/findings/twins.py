"""The rule on values that live in two places, `stale-twin`. It reads any text."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from cheap_labor.base import file_kinds
from cheap_labor.base.phrases import shortened
from cheap_labor.findings.comparison import Comparison
from cheap_labor.findings.contents import is_shown
from cheap_labor.findings.file_change import FileChange, Hunk
from cheap_labor.findings.finding import LineFinding
from cheap_labor.findings.words import is_compound

_VERSION = r"\d+(?:\.\d+)+(?:-?[a-z]+\.?\d*)?"
_TOKEN = re.compile(rf"https?://[^\s'\"<>)]+|v?{_VERSION}(?!\w)|\w+(?:-[A-Za-z]\w*)*|\S")
_QUOTED = re.compile(r"""(["'])([^"'\\]{4,100})\1""")
_MANIFESTS = ("package.json", "Cargo.toml", "pyproject.toml", "Pipfile", "go.mod")
_LARGEST_HUNK = 100
_LONGEST_LINE = 400
_LEAST_LIKENESS = 0.4
_MOST_EDITS = 3
_MOST_TRACED = 12


class _Swap(NamedTuple):
    old: str
    new: str
    change: FileChange
    line: int
    old_line: str


def words(comparison: Comparison) -> Iterator[str]:
    if comparison.provenance:
        for value in _vanished(comparison):
            yield from _spellings(value)


def findings(comparison: Comparison, told: Collection[tuple[str, str]]) -> Iterator[LineFinding]:
    """`told` has each path and value that another rule has pointed at. History is slow to search."""
    traced = 0
    for value, swaps in _vanished(comparison).items():
        if comparison.provenance is None:
            comparison.lacks_history = True
            return
        paths = {path for word in _spellings(value) for path in comparison.holders(word)}
        paths = {path for path in paths - comparison.changes.keys() if not file_kinds.is_changelog(path)}
        causes = {swap.change.path: swap for swap in swaps}
        if len(paths) > _MOST_TRACED:
            continue
        pattern = _pattern(value)
        keepers = {
            path: text for path, text in comparison.read(sorted(paths)).items() if pattern.search(text)
        }
        if len(keepers) > len(causes) + (1 if _is_version(value) else 0):
            continue
        for path, text in keepers.items():
            if (path, value) in told:
                continue
            for swap in causes.values():
                if not (line := _likest_line(path, text, pattern, swap)):
                    continue
                traced += 1
                if traced > _MOST_TRACED:
                    comparison.skipped.add(value)
                    break
                if commit := comparison.provenance.common_origin(value, swap.change.path, path):
                    message = _message(swap, path, text, commit)
                    yield LineFinding(
                        path, line, "stale-twin", message, value, swap.change.path, swap.line, commit
                    )
                    break


def _vanished(comparison: Comparison) -> dict[str, list[_Swap]]:
    """The swaps of each value that is left in no changed file."""
    causes = [each for each in comparison.causes if not file_kinds.is_changelog(each.path)]
    by_value: dict[str, list[_Swap]] = {}
    for change in causes:
        for hunk in change.hunks:
            for swap in _swaps(change, hunk):
                by_value.setdefault(swap.old, []).append(swap)
    texts = [each.new for each in causes if each.new]
    return {
        value: swaps
        for value, swaps in by_value.items()
        if not any(value in text and _pattern(value).search(text) for text in texts)
    }


def _swaps(change: FileChange, hunk: Hunk) -> Iterator[_Swap]:
    if not 0 < len(hunk.removed) * len(hunk.added) <= _LARGEST_HUNK:
        return
    added = {index: _TOKEN.findall(change.new_lines[index][:_LONGEST_LINE]) for index in hunk.added}
    for index in hunk.removed:
        line = change.old_lines[index][:_LONGEST_LINE]
        old = _TOKEN.findall(line)
        partner = max(added, key=lambda each: _likeness(old, added[each]))
        new = added[partner]
        is_lone = len(hunk.removed) == len(hunk.added) == 1 and len(old) == len(new)
        if not is_lone and _likeness(old, new) < _LEAST_LIKENESS:
            continue
        pairs = _differing(old, new)
        pairs = [(_bare(was), _bare(now)) for was, now in pairs if _is_telling(_bare(was), line)]
        if not pairs and _QUOTED.sub("", line) == _QUOTED.sub("", change.new_lines[partner]):
            texts = (
                [text for _, text in _QUOTED.findall(each)] for each in (line, change.new_lines[partner])
            )
            pairs = [(was, now) for was, now in _differing(*texts) if not was.isalpha()]
        yield from (_Swap(was, now, change, partner + 1, line) for was, now in pairs)


def _differing(old: list[str], new: list[str]) -> list[tuple[str, str]]:
    """The tokens that others replaced, if nothing else changed and they are few."""
    if len(old) != len(new):
        return []
    pairs = [(was, now) for was, now in zip(old, new, strict=True) if was != now]
    return pairs if len(pairs) <= _MOST_EDITS else []


def _likeness(first: list[str], second: list[str]) -> float:
    return len(set(first) & set(second)) / max(1, len({*first, *second}))


def _is_version(token: str) -> bool:
    return bool(re.fullmatch(_VERSION, token))


def _bare(token: str) -> str:
    return token[1:] if token.startswith("v") and _is_version(token[1:]) else token


def _spellings(value: str) -> list[str]:
    return [value, f"v{value}"] if _is_version(value) else [value]


def _is_telling(token: str, line: str) -> bool:
    """Whether the token is unlikely to turn up in two files by chance."""
    if re.fullmatch(r"[A-Za-z]+(?:-[A-Za-z]+)+", token) and re.search(
        rf"[a-z,] {token}[,.]?(?: [a-z]|$)", line
    ):
        return False  # a hyphenated word in a sentence
    if token.isdigit():
        return len(token) >= 4
    return (
        _is_version(token)
        or (token.startswith("http") and "/" in token)
        or (len(token) >= 6 and is_compound(token))
    )


def _pattern(value: str) -> re.Pattern[str]:
    literal = re.escape(value)
    if _is_version(value):
        return re.compile(rf"{literal}(?<![\d.]{literal})(?!\w|[.-]\d)")
    return re.compile(rf"{literal}(?<![\w-]{literal})(?![\w-])")


def _likest_line(path: str, text: str, pattern: re.Pattern[str], swap: _Swap) -> int | None:
    """Of the lines that hold the value, the one that most resembles the line where it changed."""
    old = _TOKEN.findall(swap.old_line)
    package = _pinned(swap.old_line, swap.old, swap.change.path)
    holding = {
        number: _likeness(old, _TOKEN.findall(line[:_LONGEST_LINE]))
        for number, line in enumerate(text.split("\n"), 1)
        if pattern.search(line) and (not package or _pinned(line, swap.old, path) in (None, package))
    }
    return max(holding, key=holding.__getitem__, default=None)


def _pinned(line: str, version: str, path: str) -> str | None:
    """The package that a line gives this version to. Two packages may share a number by chance."""
    if not _is_version(version):
        return None
    sign = r"(?:\[[\w,-]*\])? *(?:[=~<>]=|@)"
    if path.endswith(_MANIFESTS):
        sign += r"""|"? *[:=] *(?:\{ *version *= *)?"| (?=v)"""
    found = re.search(rf"(\w[\w.-]*)(?:{sign}) *[v^~]?{re.escape(version)}", line[:_LONGEST_LINE])
    name = found[1].lower().replace("_", "-") if found else None
    return None if name is None or "version" in name else name


def _message(swap: _Swap, path: str, text: str, commit: str) -> str:
    """Quotes the values only if they would be shown in their own files."""
    change = swap.change
    origin = f"Commit {commit[:8]} gave it to both files."
    if not (is_shown(swap.old, text, path) and change.may_quote(swap.old) and change.may_quote(swap.new)):
        return f"This still has a value that {change.path}:{swap.line} changed. {origin}"
    old, new = shortened(swap.old, 80), shortened(swap.new, 80)
    return f"This still has `{old}`, which {change.path}:{swap.line} changed to `{new}`. {origin}"
