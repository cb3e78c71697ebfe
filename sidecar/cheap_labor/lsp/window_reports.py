"""What our extension says of its window: the selection, unsaved files, and the errors in Problems."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

from cheap_labor.lsp import diagnostics
from cheap_labor.lsp.folders import path_of
from cheap_labor.windows.registry import Windows
from cheap_labor.windows.window import Position, Problem, Selection, Window

_UNCHECKED_LANGUAGES = ("plaintext", "markdown", "log", "ignore")


class _Report(BaseModel, from_attributes=True):
    """pygls hands over objects, not dictionaries."""


class _Position(_Report):
    line: int
    character: int

    @property
    def from_one(self) -> Position:
        return Position(self.line + 1, self.character + 1)


class _Selection(_Report):
    uri: str
    start: _Position
    end: _Position


class _Document(_Report):
    uri: str
    language: str


class _WindowReport(_Report):
    focused: bool
    selection: _Selection | None = None
    unsaved: list[str]
    open: list[_Document]


class _Error(_Report):
    line: int
    message: str
    source: str = ""


class _FileErrors(_Report):
    uri: str
    errors: list[_Error]


class _ProblemsReport(_Report):
    files: list[_FileErrors]


def note_window(window: Window, params: object) -> None:
    report = _WindowReport.model_validate(params)
    if report.focused:
        window.focused_at = time.monotonic()
    window.unsaved = _real_files(report.unsaved)
    checked = (each.uri for each in report.open if each.language not in _UNCHECKED_LANGUAGES)
    window.checked = frozenset(_real_files(checked))
    selected = report.selection
    if selected and (file := _real_file(selected.uri)):
        window.selection = Selection(file, selected.start.from_one, selected.end.from_one)
    else:
        window.selection = None


def note_problems(windows: Windows, window: Window, params: object) -> None:
    reported = {}
    for each in _ProblemsReport.model_validate(params).files:
        if file := _real_file(each.uri):
            theirs = (error for error in each.errors if not diagnostics.is_ours(error.source))
            reported[file] = [Problem(file, error.line + 1, error.message, error.source) for error in theirs]
    windows.note_problems(window, reported)


def _real_files(uris: Iterable[str]) -> dict[Path, str]:
    return {file: uri for uri in uris if (file := _real_file(uri))}


def _real_file(uri: str) -> Path | None:
    path = path_of(uri)
    return Path(os.path.realpath(path)) if path else None
