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
        self.quarantine = quarantine
        secret_files = quarantine.watch.known.secrets if quarantine else ()
        self._read_only = {f"{workdir.folder}/{name}" for name in secret_files}
        self._vouched: set[str] = set()
        self._is_in_background = False
        self._running: list[OpenStep] = []

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Every command must have ended when the block does."""
        try:
            with self.timeline.noting_a_crash(), self.timeline.collecting_vouched() as self._vouched:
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
            running.is_confined, running.read_only = self.quarantine is not None, self._read_only
            self._running.append(running)
            return running

    def settle(self, *, end_all: bool = False) -> None:
        """Records what has changed, and closes the steps that have ended."""
        if not self._running and not self._is_in_background:
            return
        has_checked = False
        try:
            with self.timeline.opened() as ledger:
                has_checked = True
                point = ledger.log.last_point()
                self._settle(ledger, list(self._running) if end_all else self._ended())
                is_unchanged = point == ledger.log.last_point()
        finally:
            if not has_checked:  # planted files must go even if nothing can be recorded
                self._check_quarantine([])
        if not (self._is_in_background and is_unchanged):
            self.workdir.project.changed.emit()

    def go_on_in_background(self) -> None:
        """Closes its steps. From now on, what `settle` finds is the human's, but for planted files."""
        self.settle(end_all=True)
        self._is_in_background = True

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
        self._check_quarantine([each for each in ledger.running if not each.is_confined])
        ledger.catch_up(self.workdir.folder)
        for running in ended:
            if not running.is_confined:
                self.timeline.vouch_for([change.path for change in ledger.log.changes_of(running.step)])
            ledger.end(running)
            self._running.remove(running)

    def _check_quarantine(self, approved: list[OpenStep]) -> None:
        """The `approved` steps, of any job, run outside the sandbox and may write anywhere."""

        def may_be_planted(place: Path) -> bool:
            if any(each.may_have_written(str(place)) for each in approved):
                return False
            return self._is_in_background or any(
                each.is_confined and each.may_have_written(str(place)) for each in self._running
            )

        if self.quarantine:
            self.quarantine.check(may_be_planted, self._vouched.copy())
