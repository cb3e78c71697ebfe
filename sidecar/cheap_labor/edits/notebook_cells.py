"""Search and replace in a notebook's cells, as a model reads them. The JSON around them stays as it is."""

import json
import re
from collections.abc import Iterator

from cheap_labor.base.errors import UserError
from cheap_labor.edits import replace
from cheap_labor.edits.replace import Replacement
from cheap_labor.files import notebook, text
from cheap_labor.files.notebook import Cell
from cheap_labor.redaction.mask import MASK

_SPACE = re.compile(r"[\s\ufeff,:]*")
_ITEM = re.compile(r"[^\n]*\n|[^\n]+")
_LIST_LAYOUT = re.compile(r"\[(\s*).*?(\s*)\]", re.DOTALL)
_decoder = json.JSONDecoder()


def occurrences(cells: list[Cell], path: str, wanted: Replacement) -> list[int]:
    """For each cell."""
    return [replace.occurrences(_source(cell), notebook.masking_name(cell, path), wanted) for cell in cells]


def replace_in_cells(
    content: bytes, cells: list[Cell], path: str, wanted: Replacement, largest: int
) -> bytes:
    """Text that is in no cell is looked for in the JSON, which must then stay a notebook."""
    counts = occurrences(cells, path, wanted)
    if not any(counts):
        return _replace_in_json(content, cells, path, wanted, largest)
    if sum(counts) > 1 and not wanted.every:
        raise UserError(
            f"The search text is in the cells of {path} {sum(counts)} times. {replace.HOW_TO_PICK}"
        )
    source = text.decoded(content, path)
    pieces, position = [], 0
    for cell, found, (start, end) in zip(cells, counts, _source_spans(source), strict=True):
        if found:
            edited = replace.replace(_source(cell), notebook.masking_name(cell, path), wanted, largest)
            pieces += [source[position:start], _as_json(edited.decode(), like=source[start:end])]
            position = end
    return text.encoded("".join(pieces) + source[position:], like=content)


def _replace_in_json(
    content: bytes, cells: list[Cell], path: str, wanted: Replacement, largest: int
) -> bytes:
    shown = notebook.rendered(cells, path)
    # The JSON is masked by other rules than the cells, and a search of it could probe what they hide.
    if MASK in shown or not replace.occurrences(content, path, wanted):
        raise replace.not_found(shown, path, wanted.search)
    edited = replace.replace(content, path, wanted, largest)
    if notebook.cells_of(edited, path) is None:
        raise UserError(f"That would break the JSON of {path}. Quote text from inside one cell.")
    return edited


def _source(cell: Cell) -> bytes:
    return notebook.joined(cell.source).encode()


def _source_spans(source: str) -> Iterator[tuple[int, int]]:
    cells_start, _ = _members(source, _skip(source, 0))["cells"]
    for start, _ in _values(source, cells_start):
        yield _members(source, start)["source"]


def _members(source: str, start: int) -> dict[str, tuple[int, int]]:
    """Where each value of the JSON object at `start` lies."""
    spans = list(_values(source, start))
    return {
        json.loads(source[slice(*key)]): value for key, value in zip(spans[::2], spans[1::2], strict=True)
    }


def _values(source: str, start: int) -> Iterator[tuple[int, int]]:
    """Where the items of the JSON list at `start` lie; or an object's keys and values, by turns."""
    position = _skip(source, start + 1)
    while source[position] not in "]}":
        _, end = _decoder.raw_decode(source, position)
        yield position, end
        position = _skip(source, end)


def _skip(source: str, position: int) -> int:
    space = _SPACE.match(source, position)
    assert space
    return space.end()


def _as_json(cell_text: str, like: str) -> str:
    """A string, or a list of lines, laid out and escaped as the value that it replaces."""
    is_escaped = like.isascii() and re.search(r"(?<!\\)\\u(?!00[01])", like) is not None
    layout = _LIST_LAYOUT.fullmatch(like)
    if layout is None:
        return json.dumps(cell_text, ensure_ascii=is_escaped)
    indent, closing = layout.groups()
    items = [json.dumps(line, ensure_ascii=is_escaped) for line in _ITEM.findall(cell_text)]
    return f"[{indent}{f',{indent}'.join(items)}{closing}]" if items else "[]"
