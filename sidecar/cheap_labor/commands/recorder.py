"""Puts what one job's commands and patches do onto the timeline, each as a step of its own."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cheap_labor.base import paths
from cheap_labor.project.workdir import Workdir
from cheap_labor.sandbox.quarantine.detect import Quarantine
from cheap_labor.timeline.authorship import OpenStep
from cheap_labor.timeline.ledger import Ledger
from cheap_labor.timeline.steps import StepKind
from cheap_labor.timeline.timeline import Timeline


class Recorder:
    """`author` is the chat. Without a `quarantine`, the commands run outside the sandbox."""

    def __init__(
        self, timeline: Timeline, workdir: Workdir, author: str, job: str, quarantine: Quarantine | None
    ) -> None:
        self.timeline, self.workdir, self.author, self.job = timeline, workdir, author, job
        self._quarantine = quarantine
        self._running: list[OpenStep] = []

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Every command must have ended when the block does."""
        try:
            with self.timeline.noting_a_crash():
                try:
                    yield
                finally:
                    self.settle(end_all=True)
        finally:
            for running in self._running:
                self.timeline.abandon(running)

    def begin(self, kind: StepKind, title: str, *, has_started: bool = False) -> OpenStep:
        """First saves the human's changes, unless the work `has_started`, and they can't be told from it."""
        with self.timeline.opened() as ledger:
            if not has_started:
                self._settle(ledger, self._ended())
            running = ledger.begin(self.workdir, self.author, kind, title, self.job)
            running.is_confined = self._quarantine is not None
            self._running.append(running)
            return running

    def settle(self, *, end_all: bool = False) -> None:
        """Records what has changed, and closes the steps that have ended."""
        if not self._running:
            return
        has_checked = False
        try:
            with self.timeline.opened() as ledger:
                has_checked = True
                self._settle(ledger, list(self._running) if end_all else self._ended())
        finally:
            if not has_checked:  # planted files must go even if nothing can be recorded
                self._check_quarantine()
        self.workdir.project.changed.emit()

    def unsaved(self) -> list[str]:
        """What is too large or unreadable, as of the last step."""
        with self.timeline.opened() as ledger:
            return ledger.present.unsaved_in(self.workdir.folder)

    def name_of(self, path: str) -> str:
        return str(paths.relative(self.workdir.folder, path))

    def _ended(self) -> list[OpenStep]:
        return [each for each in self._running if each.ended < math.inf]

    def _settle(self, ledger: Ledger, ended: list[OpenStep]) -> None:
        """`ended` were known to be over beforehand, so the look that follows finds all that they wrote."""
        self._check_quarantine()
        ledger.catch_up(self.workdir.folder)
        for running in ended:
            ledger.end(running)
            self._running.remove(running)

    def _check_quarantine(self) -> None:
        if self._quarantine:
            saved = {path for each in self._running for path in each.saved_in_editor}
            self._quarantine.check(self._may_be_planted, saved)

    def _may_be_planted(self, place: Path) -> bool:
        """What the human approved may write anywhere."""
        suspects = [each for each in self._running if each.may_have_written(str(place))]
        return bool(suspects) and all(each.is_confined for each in suspects)
