"""The layout of a folder, less what git ignores."""

import os
import time
from collections import Counter
from collections.abc import Iterator

from cheap_labor.base import globs, sensitive
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count, one_line
from cheap_labor.files import file_list
from cheap_labor.project.workdir import Workdir

_SECONDS_IN_IGNORED = 2.0


def entries(workdir: Workdir, path: str, depth: int, glob: str | None) -> list[str]:
    """One entry a line. A folder past `depth` shows its count of files; with `glob`, matches at any depth."""
    top = workdir.folder / path
    if not top.is_dir():
        advice = "Use read_file." if top.exists() else "Check the path."
        raise UserError(f"{path} is not a folder. {advice}")
    found = file_list.list_files(top)
    names = [name for name in found.files if os.path.lexists(f"{top}/{name}")]
    prefix = f"{path}/" if path else ""
    if glob:
        pattern = globs.compiled(glob)
        return sorted(
            one_line(prefix + name) for name in names if pattern.match(name) or pattern.match(prefix + name)
        )
    rows = _down_to(depth, names) | {f"{name}/ (a repository of its own)" for name in found.nested}
    return [one_line(prefix + row) for row in sorted(rows)]


def _down_to(depth: int, names: list[str]) -> set[str]:
    rows = set()
    sizes: Counter[str] = Counter()
    for name in names:
        parts = name.split("/", depth)
        if len(parts) > depth:
            sizes["/".join(parts[:depth])] += 1
        else:
            rows.add(name)
    return rows | {f"{folder}/ ({count(size, 'file')})" for folder, size in sizes.items()}


def ignored(workdir: Workdir, path: str) -> list[str]:
    """What git ignores in the folder at `path`. A folder ends in a slash, and isn't entered."""
    top = workdir.folder / path
    if not top.is_dir():
        return []
    prefix = f"{path}/" if path else ""
    names = filter(file_list.is_listed, file_list.ignored_paths(top))
    found = [prefix + name + ("/" if (top / name).is_dir() else "") for name in names]
    return sorted(found, key=lambda name: (name.count("/"), name))


def ignored_matches(workdir: Workdir, path: str, glob: str) -> tuple[list[str], bool]:
    """The ignored files below `path` that match, and whether there was time to look at all of them."""
    pattern, deadline = globs.compiled(glob), time.monotonic() + _SECONDS_IN_IGNORED
    prefix = f"{path}/" if path else ""
    found = []
    for name in _files_among(workdir, ignored(workdir, path)):
        if pattern.match(name) or pattern.match(name.removeprefix(prefix)):
            found.append(name)
        if time.monotonic() > deadline:
            return found, False
    return found, True


def _files_among(workdir: Workdir, names: list[str]) -> Iterator[str]:
    """The files, and then those in the folders. No link is followed."""
    yield from (name for name in names if not name.endswith("/"))
    for name in names:
        if not name.endswith("/") or (workdir.folder / name).is_symlink():
            continue
        for folder, below, files in os.walk(workdir.folder / name):
            below[:] = [each for each in below if not sensitive.is_inside_git(each)]
            start = os.path.relpath(folder, workdir.folder)
            yield from (f"{start}/{file}" for file in files)
