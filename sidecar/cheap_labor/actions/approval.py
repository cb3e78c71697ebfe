"""The part of an action that waits for the human's yes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from cheap_labor.consent.gate import ApprovalRequest
from cheap_labor.jobs.job import Job
from cheap_labor.jobs.state import JobOutcome
from cheap_labor.state import SidecarState

Done = TypeVar("Done")


@dataclass(frozen=True)
class NeedsApproval(Generic[Done]):
    """What an action returns in place of its result. `perform` is the rest of the action."""

    kind: str
    request: ApprovalRequest
    perform: Callable[[], Done]

    def ask(self, sidecar: SidecarState, worded: Callable[[Done], str]) -> Job:
        """Asks the human, in a job whose result is the action's, in the door's words."""

        def work(_: Job) -> JobOutcome:
            return JobOutcome("done", worded(self.perform()))

        request = self.request
        return sidecar.jobs.start(request.folder, self.kind, request.title, work, request=request)
