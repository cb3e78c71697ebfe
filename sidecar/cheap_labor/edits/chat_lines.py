"""Tells masking about whole files that a pack writes, moves or deletes. `replace.py` does so for edits."""

from cheap_labor.files import notebook, text
from cheap_labor.redaction import authorship
from cheap_labor.redaction.find import find_secrets, find_whoever_wrote


def note_written(path: str, content: bytes) -> None:
    for name, source in _texts(path, content):
        authorship.note_edit(name, "", source)


def note_deleted(path: str, content: bytes) -> None:
    for name, source in _texts(path, content):
        authorship.note_edit(name, source, "")


def note_moved(source: str, target: str, content: bytes) -> bool:
    """What was shown stays so. Returns whether a mask is lifted, since masks depend on a file's name."""
    if notebook.is_notebook(source) != notebook.is_notebook(target):
        return any(find_secrets(part, name) for name, part in _texts(source, content))
    is_unmasked = False
    for (old_name, part), (new_name, _) in zip(_texts(source, content), _texts(target, content), strict=True):
        masked, there = find_secrets(part, old_name), find_whoever_wrote(part, new_name)
        for old in masked:
            is_unmasked |= not any(new.start <= old.start and old.end <= new.end for new in there)
        if masked:
            authorship.note_edit(old_name, part, "")
        if there:
            authorship.note_edit(new_name, "", part, masked)
    return is_unmasked


def _texts(path: str, content: bytes) -> list[tuple[str, str]]:
    """Each part of the file that is masked by itself, after the name under which it is."""
    if not text.is_text(content):
        return []
    cells = notebook.cells_of(content, path)
    if cells is None:
        return [(path, text.with_lf(text.decoded(content, path)))]
    return [(notebook.masking_name(cell, path), text.with_lf(notebook.joined(cell.source))) for cell in cells]
