"""One live job, and what its work can do while it runs: note steps, ask the human, be cancelled."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from cheap_labor.base import storage
from cheap_labor.base.events import Signal
from cheap_labor.base.phrases import shortened
from cheap_labor.consent.gate import Approval, ApprovalRequest, Gate
from cheap_labor.jobs.details import JobDetails
from cheap_labor.jobs.record import JobRecord, record_path
from cheap_labor.jobs.state import JobOutcome, JobState
from cheap_labor.redaction import scope
from cheap_labor.redaction.mask import redact
from cheap_labor.redaction.output import redact_output

_MOST_STEPS = 500
_POLL_SECONDS = 0.05


class LiveOutput(Protocol):
    """What a running command has printed, masked."""

    def has_news(self, waited: float) -> bool:
        """Whether a caller who has waited so many seconds should be answered now."""

    def take_news(self) -> list[str]:
        """The lines of a reply, which no later reply repeats."""

    def latest(self) -> str:
        """The last of it, for the human."""


class Job:
    def __init__(self, record: JobRecord, gate: Gate, changed: Signal) -> None:
        self.record = record
        self.cancelled = threading.Event()
        self.cancelled_because = ""
        self.approvals: list[Approval] = []
        self.picked = 0  # the position of what the human chose in their last approval
        self.masking: scope.Scope | None = None  # that of the call which started it
        self.live: LiveOutput | None = None
        self.masks_shown: set[str] = set()  # to Codex, each with the word before it
        self._gate = gate
        self._changed = changed
        self._progress = threading.Condition()
        self._on_cancel: list[Callable[[], None]] = []
        self._reported_steps = record.step_count

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def folder(self) -> Path:
        return Path(self.record.folder)

    def step(self, text: str) -> None:
        """Notes progress, for `job_wait` and the editor."""
        masked = self._masked(text)
        with self._progress:
            self.record.steps = [*self.record.steps[1 - _MOST_STEPS :], shortened(masked, 500)]
            self.record.step_count += 1
        self._changed.emit()

    @contextmanager
    def storing(self) -> Iterator[JobDetails]:
        """What the block changes in the job's details is stored as it ends."""
        with self._progress:
            details = replace(self.record.data)
            yield details
            self.record.data = details
            self.save()

    def finish(self, outcome: JobOutcome) -> None:
        masked = self._masked(outcome.text)
        self.masking = None
        with self._progress:
            self.record.result, self.record.ended = masked, time.time()
            self.live = None
            self._enter(outcome.state)

    def add_to_result(self, text: str) -> None:
        with self._progress:
            self.record.result += "\n" + redact(text)
            self.save()

    def _masked(self, text: str) -> str:
        with scope.using(self.masking):
            return redact_output(text)

    def save(self) -> None:
        """Stores the record, and wakes whoever waits on the job."""
        with self._progress:
            self._progress.notify_all()
            storage.save(record_path(self.id), self.record)
        self._changed.emit()

    def _enter(self, state: JobState) -> None:
        self.record.state = state
        self.save()

    def require(self, request: ApprovalRequest) -> None:
        """Waits for the human where `request` needs them. Raises `Declined` unless they approve."""
        if self._gate.needs_answer(request):
            self.await_answer(self.ask(request))

    def ask(self, request: ApprovalRequest) -> Approval:
        approval = self._gate.ask(request)
        with self._progress:
            self.approvals = [*self.approvals, approval]
            self._enter("waiting")
        return approval

    def await_answer(self, approval: Approval) -> None:
        try:
            with self.on_cancel(lambda: self._gate.withdraw(approval)):
                self._gate.wait(approval)
                self.picked = approval.picked
        finally:
            with self._progress:
                self.approvals = [each for each in self.approvals if each is not approval]
                if self.record.state == "waiting" and not self.approvals:
                    self._enter("running")

    @contextmanager
    def on_cancel(self, stop: Callable[[], None]) -> Iterator[None]:
        """While the block runs, cancelling calls `stop` from the canceller's thread."""
        self._on_cancel.append(stop)
        try:
            if self.cancelled.is_set():
                stop()
            yield
        finally:
            self._on_cancel.remove(stop)

    def cancel(self, because: str = "the job was cancelled") -> None:
        if not self.cancelled.is_set():
            self.cancelled_because = because
        self.cancelled.set()
        for stop in list(self._on_cancel):
            stop()

    def wait(self, seconds: float, *, or_news: bool = False) -> None:
        """Until the job ends, or asks the human something new. With `or_news`, or its command has some."""
        began = time.monotonic()
        with self._progress:
            known = set(self.approvals)
            while self.record.is_active and known >= set(self.approvals):
                waited = time.monotonic() - began
                if waited >= seconds or (or_news and self.live and self.live.has_news(waited)):
                    return
                self._progress.wait(_POLL_SECONDS if or_news else seconds - waited)

    def output(self) -> str:
        """For the human: its result, or else what its command has printed of late."""
        live = self.live
        with scope.using(self.masking):
            return live.latest() if live else self.record.result

    def new_steps(self) -> list[str]:
        """The steps since the last time that this was asked."""
        with self._progress:
            fresh = self.record.step_count - self._reported_steps
            self._reported_steps = self.record.step_count
            return self.record.steps[-fresh:] if fresh else []
