"""One search and replace in a file, on what `read_file` shows of it: its text, or a notebook's cells."""

from cheap_labor.edits import notebook_cells, replace
from cheap_labor.edits.replace import Replacement
from cheap_labor.files import notebook


def edited(content: bytes, path: str, wanted: Replacement, largest: int) -> bytes:
    cells = notebook.cells_of(content, path)
    if cells is None:
        return replace.replace(content, path, wanted, largest)
    return notebook_cells.replace_in_cells(content, cells, path, wanted, largest)


def occurrences(content: bytes, path: str, wanted: Replacement) -> int:
    cells = notebook.cells_of(content, path)
    if cells is None:
        return replace.occurrences(content, path, wanted)
    return sum(notebook_cells.occurrences(cells, path, wanted))
