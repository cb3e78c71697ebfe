"""Numbered pages of a file, and the layout of a folder."""

import os
from collections import Counter

from cheap_labor.base import globs
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count, one_line
from cheap_labor.files import file_list, text
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.mask import Masked


def page(workdir: Workdir, path: str, offset: int, limit: int | None, room: int) -> Masked:
    """Whole lines from line `offset`, in at most `room` characters."""
    lines = text.lines_of(text.shown(text.read_bytes(workdir.folder, path), path))
    name = one_line(path)
    if not lines:
        return Masked(f"{name} is empty")
    if offset > len(lines):
        raise UserError(f"{path} has {count(len(lines), 'line')}, so there is no line {offset}.")
    shown: list[str] = []
    for number, line in enumerate(lines[offset - 1 : offset - 1 + (limit or len(lines))], offset):
        numbered = f"{number}\t{line}"
        if len(numbered) > room:
            if not shown:
                shown.append(
                    f"{numbered[:room]}… [this line has {len(line):,} characters; grep shows parts of it]"
                )
            break
        shown.append(numbered)
        room -= len(numbered) + 1
    last = offset + len(shown) - 1
    onward = f"; next offset: {last + 1}" if last < len(lines) else ""
    return Masked("\n".join([f"{name}: lines {offset}-{last} of {len(lines)}{onward}", *shown]))


def tree(workdir: Workdir, path: str, depth: int, glob: str | None) -> list[str]:
    """One entry a line. A folder past `depth` shows its count of files; with `glob`, matches at any depth."""
    top = workdir.folder / path
    if not top.is_dir():
        raise UserError(f"{path} is not a folder. {'Use read_file.' if top.exists() else 'Check the path.'}")
    found = file_list.list_files(top)
    names = [name for name in found.files if os.path.lexists(f"{top}/{name}")]
    prefix = f"{path}/" if path else ""
    if glob:
        pattern = globs.compiled(glob)
        return sorted(
            one_line(prefix + name) for name in names if pattern.match(name) or pattern.match(prefix + name)
        )
    sizes: Counter[str] = Counter()
    entries = {f"{name}/ (a repository of its own)" for name in found.nested}
    for name in names:
        parts = name.split("/", depth)
        if len(parts) > depth:
            sizes["/".join(parts[:depth])] += 1
        else:
            entries.add(name)
    entries.update(f"{folder}/ ({count(size, 'file')})" for folder, size in sizes.items())
    return [one_line(prefix + entry) for entry in sorted(entries)]
