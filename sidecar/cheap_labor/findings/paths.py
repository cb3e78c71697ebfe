"""The rule on paths, `moved-path`. It reads any text."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from cheap_labor.base import file_kinds
from cheap_labor.findings import modules
from cheap_labor.findings.comparison import Comparison
from cheap_labor.findings.file_change import FileChange
from cheap_labor.findings.finding import LineFinding

_MOST_HOLDERS = 50
_WRITTEN_PATH = r"(?<![\w./@+-])((?:[\w./@+-]*/)?{name})(?![\w/-]|\.\w)"
_WRITTEN_FOLDER = r"(?<![\w./@+-])((?:[\w./@+-]*/)?{name})/(?![\w.-])"


def words(comparison: Comparison) -> Iterator[str]:
    yield from (posixpath.basename(each.path) for each in _deleted(comparison))
    yield from map(posixpath.basename, _moved_folders(comparison))


def findings(comparison: Comparison) -> Iterator[LineFinding]:
    for change in _deleted(comparison):
        for path, line, written in _written(comparison, change.path, _WRITTEN_PATH):
            if _names(comparison, path, written, change.path):
                message = f"This names {change.path}, which {comparison.fate(change)}."
                yield LineFinding(path, line, "moved-path", message, change.path, change.path)
    for folder, change in _moved_folders(comparison).items():
        for path, line, written in _written(comparison, folder, _WRITTEN_FOLDER):
            if folder in (posixpath.normpath(written), _beside(path, written)):
                message = (
                    f"This names {folder}/, which has no file left: {change.path} {comparison.fate(change)}."
                )
                yield LineFinding(path, line, "moved-path", message, folder, change.path)


def _written(comparison: Comparison, gone: str, spelling: str) -> Iterator[tuple[str, int, str]]:
    """Each file and old line that has a path with the same last part as `gone`, and that path."""
    name = posixpath.basename(gone)
    holders = [path for path in comparison.holders(name) if _may_hold(path)]
    if len(holders) > _MOST_HOLDERS:
        comparison.skipped.add(name)
        return
    pattern = re.compile(spelling.format(name=re.escape(name)))
    for path, text in comparison.read(holders).items():
        change = comparison.changes.get(path)
        for line, content in enumerate(text.split("\n"), 1):
            if name in content and not (change and change.adds_line(line)):
                yield from ((path, line, each) for each in pattern.findall(content))


def _moved_folders(comparison: Comparison) -> dict[str, FileChange]:
    """Each with a file that moved out of it. A folder is left out while any other has its name."""
    contents = {each.new for each in comparison.causes if each.old is None and each.new}
    moved = [each for each in _deleted(comparison) if each.old in contents]
    if not moved:
        return {}
    left = {name for folder in comparison.folders() for name in folder.split("/")}
    above = ((folder, each) for each in moved for folder in PurePosixPath(each.path).parents[:-1])
    return {str(folder): each for folder, each in above if folder.name not in left}


def _beside(holder: str, written: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(holder), written))


def _deleted(comparison: Comparison) -> list[FileChange]:
    deleted = [each for each in comparison.causes if each.new is None and "\n" not in each.path]
    lists = [each for each in comparison.changes.values() if posixpath.basename(each.path) == ".gitignore"]
    return [each for each in deleted if not any(_newly_ignores(change, each.path) for change in lists)]


def _newly_ignores(ignore_file: FileChange, path: str) -> bool:
    """Such a file is from now on made by each user or by a build, so it is still rightly named."""
    folder = ignore_file.path.removesuffix(".gitignore")
    added = (ignore_file.new_lines[index].strip() for hunk in ignore_file.hunks for index in hunk.added)
    patterns = [line.rstrip("/") for line in added if line.strip("/.") and not line.startswith(("#", "!"))]
    below = PurePosixPath("/", path.removeprefix(folder))
    return path.startswith(folder) and any(
        each.match(pattern) for pattern in patterns for each in (below, *below.parents[:-1])
    )


def _may_hold(path: str) -> bool:
    """A changelog and an ignore file rightly name what isn't there. Stale rules have their own report."""
    is_list = path.endswith(("ignore", "workspace.json"))
    return not (is_list or file_kinds.is_changelog(path) or file_kinds.is_tooling(path))


def _names(comparison: Comparison, holder: str, written: str, deleted: str) -> bool:
    """Whether `written` meant the deleted file, and fits no file that is left."""
    if written.startswith("//"):  # the rest of a URL
        return False
    beside = _beside(holder, written)
    trailing = re.sub(r"^(?:\.{0,2}/)+", "", written)
    if "/" in written:
        is_meant = deleted in (beside, trailing) or ("/" in trailing and deleted.endswith(f"/{trailing}"))
    else:
        # A bare word may be anything, and a bare name in prose any project's file.
        is_meant = beside == deleted and "." in written
    if not is_meant or comparison.exists(beside):
        return False
    source = comparison.source(holder)
    if source and source.grammar.family == "javascript" and modules.files_of(comparison, source, written):
        return False  # TypeScript imports a.ts as a.js
    if beside == deleted and written.startswith(("./", "../")):
        return not comparison.exists(trailing)
    return not comparison.paths_ending(trailing)
