"""Decides what one window is notified of: each new request, and each failure that its user would miss."""

import time
from collections.abc import Callable
from pathlib import Path

from cheap_labor.jobs.record import JobRecord
from cheap_labor.lsp.commands import approvals, jobs
from cheap_labor.lsp.commands.catalog import EditorCommand
from cheap_labor.lsp.folders import Folders
from cheap_labor.lsp.views import outcomes
from cheap_labor.state import SidecarState

# A job is found lost by the next sidecar, just before the window reaches that sidecar.
_RECONNECTING_SECONDS = 30


class Notices:
    """`start` runs a command on a target."""

    def __init__(
        self, sidecar: SidecarState, folders: Folders, start: Callable[[EditorCommand, object], None]
    ) -> None:
        self._sidecar, self._folders, self._start = sidecar, folders, start
        self._attached_at = time.time()
        self._requests: set[str] = set()
        self._endings: set[tuple[str, float | None]] = set()

    def announce_requests(self) -> None:
        waiting = [approval.id for approval in self._sidecar.gate.waiting()]
        for approval_id in waiting:
            if approval_id not in self._requests:
                self._start(approvals.announce, {"id": approval_id})
        self._requests = set(waiting)

    def announce_failures(self) -> None:
        failed = [job.record for job in self._sidecar.jobs.listed() if self._is_news(job.record)]
        for record in failed:
            if (record.id, record.ended) not in self._endings:
                self._start(jobs.announce_failure, {"id": record.id})
        self._endings = {(record.id, record.ended) for record in failed}

    def _is_news(self, record: JobRecord) -> bool:
        """A test that fails is everyday work. What the human approved or pays for is not."""
        since = self._attached_at - (_RECONNECTING_SECONDS if record.state == "lost" else 0)
        if not outcomes.has_failed(record) or (record.ended or 0) < since:
            return False
        if record.data.answer == "approved":
            return True
        is_here = any(Path(record.folder).is_relative_to(each.root) for each in self._folders.current)
        return is_here and (record.state == "lost" or record.kind not in ("command", "call"))
