"""One editor window, as it last described itself. Paths are real, and lines and columns count from 1."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class Position(NamedTuple):
    line: int
    column: int


class Selection(NamedTuple):
    """`end` is just past the last character. Where it equals `start`, there is only a cursor."""

    file: Path
    start: Position
    end: Position


class Problem(NamedTuple):
    """An error from one of the human's language servers or linters."""

    file: Path
    line: int
    message: str
    source: str


class FileProblems(NamedTuple):
    """`changed_at` is on the monotonic clock."""

    errors: Sequence[Problem]
    changed_at: float


@dataclass(eq=False)
class Window:
    """Each field is replaced whole, so any thread may read it.

    `unsaved` gives the URI by which the window knows each such file.
    `checked` files are open, and of a kind that a language server may check again once they change.
    `offer_to_save` tells the human that these files' unsaved edits have held something up.
    """

    offer_to_save: Callable[[Sequence[Path]], None]
    focused_at: float = 0.0
    selection: Selection | None = None
    unsaved: Mapping[Path, str] = field(default_factory=dict)
    checked: frozenset[Path] = frozenset()
    problems: Mapping[Path, FileProblems] = field(default_factory=dict)
