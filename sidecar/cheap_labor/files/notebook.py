"""A Jupyter notebook as its cells: what a model reads, searches and compares in place of the JSON."""

import json
import re
import zlib
from typing import Any

import msgspec

from cheap_labor.base.phrases import count, shortened
from cheap_labor.files import text
from cheap_labor.redaction.mask import redact
from cheap_labor.redaction.output import redact_output

_LONGEST_OUTPUT = 1000
_COLOR = re.compile(r"\x1b\[[0-9;]*m")

_Lines = str | list[str]


class _Output(msgspec.Struct):
    text: _Lines = ""
    data: dict[str, Any] = {}
    traceback: list[str] = []
    ename: str = ""
    evalue: str = ""


class Cell(msgspec.Struct):
    cell_type: str
    source: _Lines
    outputs: list[_Output] = []


class _Notebook(msgspec.Struct):
    cells: list[Cell]


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def cells_of(content: bytes, path: str) -> list[Cell] | None:
    """None for any other file, and for a notebook that doesn't parse, as in a merge conflict."""
    if not is_notebook(path):
        return None
    source = text.decoded(content, path).removeprefix("\ufeff")
    try:
        # Python's own parser, since notebooks are written by it, NaN and all.
        cells = msgspec.convert(json.loads(source), _Notebook).cells
        for cell in cells:
            joined(cell.source).encode()  # fails on a broken character
    except (ValueError, RecursionError):
        return None
    return cells


def shown(content: bytes, path: str) -> str:
    """Like `text.shown`, but a notebook comes as its cells."""
    cells = cells_of(content, path)
    return text.shown(content, path) if cells is None else rendered(cells, path)


def rendered(cells: list[Cell], path: str, *, masked: bool = True) -> str:
    """A cell's heading has no number, so that a new cell changes no other line of a diff.

    Outputs are always masked: they are cut short afterwards, and the lines must be the same either way.
    """
    pieces = []
    for cell in cells:
        source = text.with_lf(joined(cell.source))
        pieces += [f"# %% [{cell.cell_type}]", redact(source, masking_name(cell, path)) if masked else source]
        for output in cell.outputs:
            pieces += ["# %% [output]", _output_text(output)]
    return "".join(piece.removesuffix("\n") + "\n" for piece in pieces if piece)


def masking_name(cell: Cell, path: str) -> str:
    """What is masked depends on a file's name, and a cell holds code or prose, not JSON."""
    return f"{path}.py" if cell.cell_type == "code" else f"{path}.md"


def joined(lines: object) -> str:
    return "".join(map(str, lines)) if isinstance(lines, list) else str(lines)


def _output_text(output: _Output) -> str:
    words = joined(output.text or output.data.get("text/plain", ""))
    if output.ename:
        words = "\n".join([f"{output.ename}: {output.evalue}", *output.traceback])
    words = redact_output(text.with_lf(_COLOR.sub("", words)).strip("\n"))
    rows = [shortened(words, _LONGEST_OUTPUT)]
    if len(words) > _LONGEST_OUTPUT:
        rows.append(f"[{count(len(words) - _LONGEST_OUTPUT, 'more character')} left out]")
    for kind, value in output.data.items():
        if kind != "text/plain":
            # The checksum lets a diff show that a plot changed.
            rows.append(
                f"[{kind} left out, checksum {zlib.crc32(joined(value).encode(errors='replace')):08x}]"
            )
    return "\n".join(filter(None, rows))
