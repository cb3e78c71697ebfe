"""The rule on paths, `moved-path`. It reads any text."""

import posixpath
import re
from collections.abc import Iterator

from cheap_labor.base import file_kinds
from cheap_labor.findings.comparison import Comparison
from cheap_labor.findings.file_change import FileChange
from cheap_labor.findings.finding import LineFinding

_MOST_HOLDERS = 50
_WRITTEN_PATH = r"(?<![\w./@+-])((?:[\w./@+-]*/)?{name})(?![\w/-]|\.\w)"


def words(comparison: Comparison) -> Iterator[str]:
    return (posixpath.basename(each.path) for each in _deleted(comparison))


def findings(comparison: Comparison) -> Iterator[LineFinding]:
    for change in _deleted(comparison):
        name = posixpath.basename(change.path)
        holders = [path for path in comparison.holders(name) if _may_hold(path)]
        if len(holders) > _MOST_HOLDERS:
            comparison.skipped.add(name)
            continue
        pattern = re.compile(_WRITTEN_PATH.format(name=re.escape(name)))
        for path, text in comparison.read(holders).items():
            for line, content in enumerate(text.split("\n"), 1):
                written = pattern.findall(content) if name in content else ()
                if any(_names(comparison, path, line, each, change.path) for each in written):
                    message = f"This names {change.path}, which {comparison.fate(change)}."
                    yield LineFinding(path, line, "moved-path", message, change.path, change.path)


def _deleted(comparison: Comparison) -> list[FileChange]:
    return [each for each in comparison.causes if each.new is None and "\n" not in each.path]


def _may_hold(path: str) -> bool:
    """A changelog and an ignore file rightly name what isn't there. Stale rules have their own report."""
    is_list = path.endswith(("ignore", "workspace.json"))
    return not (is_list or file_kinds.is_changelog(path) or file_kinds.is_tooling(path))


def _names(comparison: Comparison, holder: str, line: int, written: str, deleted: str) -> bool:
    """Whether `written` meant the deleted file, and fits no file that is left."""
    if written.startswith("//"):  # the rest of a URL
        return False
    if holder in comparison.changes and comparison.changes[holder].adds_line(line):
        return False
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(holder), written))
    trailing = re.sub(r"^(?:\.{0,2}/)+", "", written)
    if "/" in written:
        is_meant = deleted in (beside, trailing) or ("/" in trailing and deleted.endswith(f"/{trailing}"))
    else:
        # A bare word may be anything, and a bare name in prose any project's file.
        is_meant = beside == deleted and "." in written
    if not is_meant or comparison.exists(beside):
        return False
    if beside == deleted and written.startswith(("./", "../")):
        return not comparison.exists(trailing)
    return not comparison.paths_ending(trailing)
