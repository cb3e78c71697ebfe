"""A source file's definitions, with their line ranges."""

from typing import NamedTuple

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count, one_line, shortened
from cheap_labor.files import text
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.mask import Masked

_LARGEST = 3 << 20
_ROOM = 6000


class _Definition(NamedTuple):
    first_line: int
    last_line: int
    depth: int
    label: str

    @property
    def width(self) -> int:
        """About how many characters its row takes."""
        return len(self.label) + 12


def outline(workdir: Workdir, path: str, offset: int = 1) -> Masked:
    """The definitions from line `offset`. If they wouldn't fit a small reply, inner ones are left out."""
    source = text.shown(text.read_bytes(workdir.folder, path, _LARGEST), path)
    lines = text.lines_of(source)
    rows = [row for row in _definitions(source, lines, path) if row.first_line >= offset]
    remark = ""
    while sum(row.width for row in rows) > _ROOM and (deepest := max(row.depth for row in rows)):
        rows = [row for row in rows if row.depth < deepest]
        remark = "; inner definitions are left out, so grep for those"
    shown, room = [], _ROOM * 2
    for row in rows:
        room -= row.width
        if room < 0:
            remark += f"; next offset: {row.first_line}"
            break
        shown.append(f"{' ' * row.depth}{row.first_line}-{row.last_line} {row.label}")
    heading = f"{one_line(path)}: {count(len(lines), 'line')}, {count(len(shown), 'definition')}{remark}"
    return Masked("\n".join([heading, *shown]))


def _definitions(source: str, lines: list[str], path: str) -> list[_Definition]:
    from cheap_labor.syntax import parser  # most sessions never parse

    language = parser.language_of(path)
    if language is None:
        known = ", ".join(parser.LANGUAGES)
        raise UserError(f"There is no outline for {path}: only for {known}. Read or grep it.")
    rows, open_until = [], list[int]()
    for node in parser.definition_nodes(parser.parse(source.encode(errors="replace"), language), language):
        open_until = [end for end in open_until if end > node.start_byte]
        name = parser.field(node, "name") or parser.field(node, "declarator") or node
        heading = lines[parser.line_of(name) - 1].strip().rstrip("{:( ")
        last_line = min(parser.last_line_of(node), len(lines))
        rows.append(_Definition(parser.line_of(node), last_line, len(open_until), shortened(heading, 70)))
        open_until.append(node.end_byte)
    return rows
