"""A valid TOML file cut into tables and statements, every byte kept.

tomlkit decides what the text means. It isn't used to edit, as it moves comments and tables about.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import tomlkit

KeyPath = tuple[str, ...]

# Whatever can hide a bracket or a newline, and then those themselves.
_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}' r"|'''.*?'{3,5}" r'|"(?:\\.|[^"\\])*"' r"|'[^']*'|#[^\n]*|[\[\]{}\n]",
    re.DOTALL,
)


@dataclass
class Table:
    """A header line and the statements up to the next one. The root table's header is empty."""

    header: str = ""
    statements: list[str] = field(default_factory=list)

    @property
    def path(self) -> KeyPath:
        names = []
        level = meaning(self.header)
        while isinstance(level, dict) and level:
            name, level = level.popitem()
            names.append(name)
        return tuple(names)

    @property
    def text(self) -> str:
        return self.header + "".join(self.statements)


def meaning(text: str) -> dict[str, Any]:
    return tomlkit.parse(text).unwrap()


def tables(text: str) -> list[Table]:
    found = [Table()]
    for statement in _statements(text):
        if statement.lstrip().startswith("["):
            found.append(Table(statement))
        else:
            found[-1].statements.append(statement)
    return found


def _statements(text: str) -> Iterator[str]:
    """Splits TOML into statements, each with its newline. A blank line or a comment counts as one."""
    start = depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "\n" and not depth:
            yield text[start : token.end()]
            start = token.end()
    if text[start:]:
        yield text[start:]
