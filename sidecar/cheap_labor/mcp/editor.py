"""What a chat is told of the user's editor: the active file, the selection, and the errors in Problems."""

import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from cheap_labor.base import sensitive, settings
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count, flattened, listed, one_line, shortened
from cheap_labor.files import text
from cheap_labor.mcp.tool import ToolCall
from cheap_labor.redaction.find import find_secrets
from cheap_labor.redaction.mask import MASK, Masked, redact
from cheap_labor.redaction.output import redact_output
from cheap_labor.windows.window import Problem, Selection

_MOST_ERRORS, _MOST_OLD_AFTER_AN_EDIT = 12, 3
_MOST_QUOTED_LINES, _LONGEST_LINE, _LONGEST_MESSAGE = 30, 200, 300
_LARGEST_READ = 2 << 20


def overview(call: ToolCall) -> Masked:
    """For `init` and `git_status`. Empty if no window shows anything of the project."""
    if not settings.current().share_editor:
        return Masked("")
    windows, folder = call.sidecar.windows, call.workdir.folder
    selection, unsaved = windows.selection_in(folder), windows.unsaved_in(folder)
    lines: list[str] = []
    if selection and (path := _name(call, selection.file)):
        lines += _selected(call, path, selection, is_saved=selection.file not in unsaved)
    if names := [name for file in unsaved if (name := _name(call, file))]:
        lines.append(redact(_unsaved(names)))
    lines += _errors(call, first=[selection.file] if selection else [], most_old=_MOST_ERRORS)
    return Masked("\n".join(lines))


def unsaved_among(call: ToolCall, paths: Collection[str]) -> str:
    """For files that were just read, so that no call is spent on an edit that would be refused."""
    folder = call.workdir.folder
    unsaved = call.sidecar.windows.unsaved_in(folder) if settings.current().share_editor else []
    names = [path for path in paths if folder / path in unsaved]
    return _unsaved(names) if names else ""


def after_edit(call: ToolCall, paths: Collection[str]) -> Masked:
    """Call it as soon as the files are written."""
    if not settings.current().share_editor:
        return Masked("")
    windows, folder, written_at = call.sidecar.windows, call.workdir.folder, time.monotonic()
    edited = [folder / path for path in paths]
    windows.await_recheck(folder, edited, written_at)
    reports = windows.problems_in(folder)
    doubtful = [file for file in edited if file in reports and reports[file].changed_at < written_at]
    return Masked("\n".join(_errors(call, edited, _MOST_OLD_AFTER_AN_EDIT, doubtful)))


def _unsaved(names: Sequence[str]) -> str:
    return one_line(f"Unsaved in the editor, so not to be edited until the user saves: {listed(names)}")


def _selected(call: ToolCall, path: str, selection: Selection, *, is_saved: bool) -> Iterator[str]:
    _, start, end = selection
    last = end.line - 1 if end.column == 1 and end.line > start.line else end.line
    if start == end:
        where = f"cursor on line {start.line}"
    elif start.line == end.line:
        where = f"columns {start.column}-{end.column - 1} of line {start.line} selected"
    else:
        where = f"lines {start.line}-{last} selected"
    heading = redact(one_line(f"Active in the user's editor: {path}, {where}"))
    if not is_saved:
        yield f"{heading}. It has unsaved edits, so its lines on disk may differ."
        return
    yield heading
    # From the disk, since only a whole file can be masked reliably.
    with suppress(UserError, OSError):
        lines = text.lines_of(text.shown(text.read_bytes(call.workdir.folder, path, _LARGEST_READ), path))
        chosen = lines[start.line - 1 : last]
        for number, line in enumerate(chosen[:_MOST_QUOTED_LINES], start.line):
            yield f"{number}\t{shortened(line, _LONGEST_LINE)}"
        if len(chosen) > _MOST_QUOTED_LINES:
            yield f"and {count(len(chosen) - _MOST_QUOTED_LINES, 'more line')}"


def _errors(
    call: ToolCall, first: Collection[Path], most_old: int, doubtful: Collection[Path] = ()
) -> Iterator[str]:
    """The new ones lead, and within each kind those in the files `first`."""
    reports = call.sidecar.windows.problems_in(call.workdir.folder)
    broken = [file for file, report in reports.items() if report.errors and _name(call, file)]
    errors = [error for file in broken for error in reports[file].errors]
    errors.sort(key=lambda error: (error.file not in first, error.file, error.line))
    had_errors = bool(call.chat.known_errors)
    new, old = _new_and_old(call, errors)
    if not errors:
        if had_errors:
            yield "The editor's Problems list has no error now. It may cover only open files."
        return
    yield f"Errors in the editor's Problems list: {len(errors):,}" + (f" ({len(new):,} new)" if new else "")
    for error in new[:_MOST_ERRORS]:
        yield f"new: {_worded(call, error)}"
    shown_old = old[: max(0, min(most_old, _MOST_ERRORS - len(new)))]
    for error in shown_old:
        yield _worded(call, error) + (" (reported before this edit)" if error.file in doubtful else "")
    if rest := len(errors) - len(new[:_MOST_ERRORS]) - len(shown_old):
        yield f"and {rest:,} more"


def _new_and_old(call: ToolCall, errors: Sequence[Problem]) -> tuple[list[Problem], list[Problem]]:
    """Since this chat's last report. An error that has only moved to another line is old."""
    known = call.chat.known_errors
    call.chat.known_errors = Counter((error.file, error.message) for error in errors)
    if known is None:
        return [], list(errors)
    new, old = [], []
    for error in errors:
        if known[error.file, error.message] > 0:
            known[error.file, error.message] -= 1
            old.append(error)
        else:
            new.append(error)
    return new, old


def _worded(call: ToolCall, error: Problem) -> str:
    path = error.file.relative_to(call.workdir.folder).as_posix()
    message = shortened(flattened(_masked_message(call, path, error.message)), _LONGEST_MESSAGE)
    source = f" [{shortened(error.source, 30)}]" if error.source else ""
    return one_line(redact(f"{path}:{error.line}: {message}{source}"))


def _masked_message(call: ToolCall, path: str, message: str) -> str:
    """A message may quote a value that only its place in the file shows to be a secret."""
    if sensitive.is_secret_file(path):
        return "The message is withheld, as this file holds secrets."
    with suppress(UserError, OSError):
        source = text.decoded(text.read_bytes(call.workdir.folder, path, _LARGEST_READ), path)
        values = {source[secret.start : secret.end] for secret in find_secrets(source, path)}
        for value in sorted(values, key=len, reverse=True):
            message = message.replace(value, MASK)
    return redact_output(message)


def _name(call: ToolCall, file: Path) -> str | None:
    """None for a file that no tool may use."""
    try:
        return call.workdir.path(str(file))
    except UserError:
        return None
