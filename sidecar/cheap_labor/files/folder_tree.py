"""The layout of a folder, less what git ignores."""

import os
from collections import Counter

from cheap_labor.base import globs
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count, one_line
from cheap_labor.files import file_list
from cheap_labor.project.workdir import Workdir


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
