"""A source file's definitions, with their line ranges."""

import os
from typing import NamedTuple

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count, one_line, shortened
from cheap_labor.files import text
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.mask import Masked, redact

_LARGEST = 3 << 20
_ROOM = 6000

_JAVASCRIPT = "function_declaration generator_function_declaration class_declaration method_definition"
_TYPESCRIPT = (
    f"{_JAVASCRIPT} abstract_class_declaration interface_declaration type_alias_declaration enum_declaration"
)
# Language -> its file endings, and the kinds of syntax node that define something.
LANGUAGES = {
    "python": (".py .pyi", "function_definition class_definition"),
    "javascript": (".js .jsx .mjs .cjs", _JAVASCRIPT),
    "typescript": (".ts .mts .cts", _TYPESCRIPT),
    "tsx": (".tsx", _TYPESCRIPT),
    "go": (".go", "function_declaration method_declaration type_spec"),
    "rust": (".rs", "function_item struct_item enum_item trait_item impl_item mod_item macro_definition"),
    "java": (
        ".java",
        "class_declaration interface_declaration enum_declaration record_declaration "
        "method_declaration constructor_declaration",
    ),
    "c": (".c .h", "function_definition type_definition"),
    "cpp": (".cc .cpp .cxx .hpp .hh", "function_definition class_specifier namespace_definition"),
    "csharp": (
        ".cs",
        "class_declaration interface_declaration struct_declaration enum_declaration "
        "method_declaration constructor_declaration",
    ),
    "ruby": (".rb", "method singleton_method class module"),
    "php": (
        ".php",
        "function_definition class_declaration interface_declaration trait_declaration method_declaration",
    ),
    "kotlin": (".kt .kts", "function_declaration class_declaration object_declaration"),
    "swift": (".swift", "function_declaration class_declaration protocol_declaration"),
    "scala": (".scala", "function_definition class_definition object_definition trait_definition"),
    "bash": (".sh .bash", "function_definition"),
    "lua": (".lua", "function_declaration"),
}
_FUNCTION_VALUE = {"field": "value", "any": [{"kind": "arrow_function"}, {"kind": "function_expression"}]}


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
    return redact("\n".join([heading, *shown]), path)


def _definitions(source: str, lines: list[str], path: str) -> list[_Definition]:
    from ast_grep_py import SgRoot

    ending = os.path.splitext(path)[1].lower()
    language = next((name for name, (endings, _) in LANGUAGES.items() if ending in endings.split()), None)
    if language is None:
        raise UserError(f"There is no outline for {path}: only for {', '.join(LANGUAGES)}. Read or grep it.")
    rules: list[object] = [{"kind": kind} for kind in LANGUAGES[language][1].split()]
    if language in ("javascript", "typescript", "tsx"):
        rules.append({"kind": "variable_declarator", "has": _FUNCTION_VALUE})
    rows, open_until = [], list[int]()
    for node in SgRoot(source, language).root().find_all(any=rules):  # type: ignore[arg-type]
        span = node.range()
        open_until = [end for end in open_until if end > span.start.index]
        name = node.field("name") or node.field("declarator") or node
        heading = lines[name.range().start.line].strip().rstrip("{:( ")
        last_line = min(span.end.line + 1, len(lines))
        rows.append(_Definition(span.start.line + 1, last_line, len(open_until), shortened(heading, 70)))
        open_until.append(span.end.index)
    return rows
