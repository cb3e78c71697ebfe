"""Every attached window, and what they show of one folder."""

import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import listed, one_line
from cheap_labor.windows.window import FileProblems, Problem, Selection, Window

# The editor has to notice the write and load the file before its language server even starts.
_LONGEST_WAIT = 1.5
# A server reports syntax first, then types, then the other files.
_QUIET_SECONDS = 0.25


class Windows:
    def __init__(self) -> None:
        self._windows: list[Window] = []
        self._reported = threading.Condition()

    @contextmanager
    def attached(self, window: Window) -> Iterator[None]:
        self._windows = [*self._windows, window]
        try:
            yield
        finally:
            self._windows = [each for each in self._windows if each is not window]

    def note_problems(self, window: Window, reported: Mapping[Path, Sequence[Problem]]) -> None:
        """Each file's errors replace those that it had."""
        with self._reported:
            problems, now = dict(window.problems), time.monotonic()
            for file, errors in reported.items():
                known = problems[file].errors if file in problems else []
                if errors != known:
                    problems[file] = FileProblems(errors, now)
            window.problems = problems
            self._reported.notify_all()

    def selection_in(self, folder: Path) -> Selection | None:
        """That of the window which the human used last, among those whose active file is in `folder`."""
        for window in sorted(self._windows, key=lambda each: -each.focused_at):
            if (selection := window.selection) and selection.file.is_relative_to(folder):
                return selection
        return None

    def unsaved_in(self, folder: Path) -> list[Path]:
        unsaved = {file for window in self._windows for file in window.unsaved}
        return sorted(file for file in unsaved if file.is_relative_to(folder))

    def problems_in(self, folder: Path) -> dict[Path, FileProblems]:
        """Where two windows report on one file, the later report counts."""
        reports = [item for window in self._windows for item in window.problems.items()]
        reports.sort(key=lambda item: item[1].changed_at)
        return {file: report for file, report in reports if file.is_relative_to(folder)}

    def await_recheck(self, folder: Path, edited: Collection[Path], since: float) -> None:
        """Gives the language servers a moment to react to an edit, if any of them has the files open."""
        if all(window.checked.isdisjoint(edited) for window in self._windows):
            return
        deadline = since + _LONGEST_WAIT
        with self._reported:
            while True:
                latest = max((each.changed_at for each in self.problems_in(folder).values()), default=0.0)
                end = min(deadline, latest + _QUIET_SECONDS) if latest > since else deadline
                if not self._reported.wait(end - time.monotonic()) or time.monotonic() >= deadline:
                    return

    def require_saved(self, folder: Path, files: Collection[Path]) -> None:
        """Writing under unsaved text would leave the human to choose which of the two to lose."""
        blocking: set[Path] = set()
        for window in self._windows:
            if unsaved := window.unsaved.keys() & files:
                window.offer_to_save(sorted(unsaved))
                blocking |= unsaved
        if blocking:
            names = one_line(listed(sorted(str(file.relative_to(folder)) for file in blocking)))
            raise UserError(
                f"Nothing was changed, as the editor has unsaved edits in {names}. It now offers the user "
                "to save them. Try again once they are saved or discarded."
            )
