"""Who may write in a project. Edits take turns, a Codex job keeps them out, and commands run beside both."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cheap_labor.base.errors import UserError
from cheap_labor.jobs.job import Job

_TURN_SECONDS = 30
_COMMAND_SECONDS = 120

# Has a background process stop for a moment.
MakeWay = Callable[[], None]


class Busy(UserError):
    """Something else is writing in the project."""


class Writers:
    def __init__(self) -> None:
        self._turns: dict[Path, Job | None] = {}
        self._alone: set[Path] = set()
        self._sandboxed: dict[Job, MakeWay | None] = {}
        self._lock = threading.Condition()

    @contextmanager
    def turn(self, folder: Path, job: Job | None = None, *, alone: bool = False) -> Iterator[None]:
        """Short writers queue, and beside a job they are refused.

        A protected file is written `alone`, as a sandbox that is already running wouldn't protect it.
        """
        with self._lock:
            if alone:
                self._wait_for_commands(folder)
            if not self._lock.wait_for(lambda: self._is_free(folder), _TURN_SECONDS):
                raise Busy("Another change to this project is still being written. Try again shortly.")
            self._turns[folder] = job
            self._lock.notify_all()
        try:
            if alone:
                self._clear_the_way(folder)
            yield
        finally:
            with self._lock:
                del self._turns[folder]
                self._alone.discard(folder)
                self._lock.notify_all()

    @contextmanager
    def sandboxed(self, job: Job, make_way: MakeWay | None = None) -> Iterator[None]:
        """While the job's sandboxed code may write."""
        with self._lock:
            self._lock.wait_for(lambda: not any(_overlap(job.folder, each) for each in self._alone))
            self._sandboxed[job] = make_way
        try:
            yield
        finally:
            with self._lock:
                del self._sandboxed[job]
                self._lock.notify_all()

    def sandboxed_in(self, folder: Path) -> list[Job]:
        with self._lock:
            return [job for job in self._sandboxed if _overlap(folder, job.folder)]

    def refuse_beside_job(self, folder: Path) -> None:
        with self._lock:
            for taken, job in self._turns.items():
                if job and _overlap(folder, taken):
                    raise Busy(
                        f"Job {job.id} is writing in this project, so nothing else may. "
                        "Wait for it with job_wait, or end it with job_cancel."
                    )

    def _is_free(self, folder: Path) -> bool:
        self.refuse_beside_job(folder)
        return not any(_overlap(folder, taken) for taken in self._turns)

    def _wait_for_commands(self, folder: Path) -> None:
        def have_ended() -> bool:
            self.refuse_beside_job(folder)
            return all(self._sandboxed[job] for job in self.sandboxed_in(folder))

        if not self._lock.wait_for(have_ended, _COMMAND_SECONDS):
            raise self._busy_with_command(folder)

    def _clear_the_way(self, folder: Path) -> None:
        with self._lock:
            self._alone.add(folder)
            for job in self.sandboxed_in(folder):
                if make_way := self._sandboxed[job]:
                    make_way()
            if not self._lock.wait_for(lambda: not self.sandboxed_in(folder), _TURN_SECONDS):
                raise self._busy_with_command(folder)

    def _busy_with_command(self, folder: Path) -> Busy:
        running = min(self.sandboxed_in(folder), key=lambda job: bool(self._sandboxed[job]))
        return Busy(
            f"A protected file can't change while the command of job {running.id} runs, so nothing was "
            "written. Wait for it with job_wait, or end it with job_cancel."
        )


def _overlap(first: Path, second: Path) -> bool:
    return first.is_relative_to(second) or second.is_relative_to(first)
