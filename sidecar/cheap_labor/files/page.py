"""A page of a file, with numbered lines."""

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count, one_line
from cheap_labor.files import text
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.mask import Masked


def read_page(workdir: Workdir, path: str, offset: int, limit: int | None, room: int) -> Masked:
    """Up to `limit` whole lines from line `offset`, in at most `room` characters."""
    lines = text.lines_of(text.shown(text.read_bytes(workdir.folder, path), path))
    name = one_line(path)
    if not lines:
        return Masked(f"{name} is empty")
    if offset > len(lines):
        raise UserError(f"{path} has {count(len(lines), 'line')}, so there is no line {offset}.")
    shown: list[str] = []
    for number, line in enumerate(lines[offset - 1 :][:limit], offset):
        numbered = f"{number}\t{line}"
        if len(numbered) > room:
            if not shown:
                remark = f"[this line has {len(line):,} characters; grep shows parts of it]"
                shown.append(f"{numbered[:room]}… {remark}")
            break
        shown.append(numbered)
        room -= len(numbered) + 1
    last = offset + len(shown) - 1
    heading = f"{name}: lines {offset}-{last} of {len(lines)}"
    if last < len(lines):
        heading += f"; next offset: {last + 1}"
    return Masked("\n".join([heading, *shown]))
