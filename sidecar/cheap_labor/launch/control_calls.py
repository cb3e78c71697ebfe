"""The calls that the terminal can make to the sidecar. `daemon/control.py` implements them.

Arguments and results travel as JSON. Across an upgrade the two ends may differ in version, so names stay.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypedDict


class SidecarStatus(TypedDict):
    pid: int
    version: str
    started: float
    editors: int
    agents: int
    tunnel: bool
    projects: list[str]
    activeJobs: int
    waitingApprovals: int
    lastBridgeCall: float | None


class RevokeSummary(TypedDict):
    grants: int
    sessions: int
    stillAllowedBy: str | None


class ApprovalSummary(TypedDict):
    id: str
    project: str
    title: str
    detail: str
    canRemember: bool
    # The rule for its first words that the question offers: how many words, and the rule in a phrase.
    offer: tuple[int, str] | None
    choices: int


class JobSpending(TypedDict, total=False):
    tokens: dict[str, int]


class JobSummary(TypedDict):
    id: str
    folder: str
    kind: str
    title: str
    state: str
    started: float
    urls: list[str]
    exitCode: int | None
    data: JobSpending


class JobWithOutput(JobSummary):
    steps: list[str]
    result: str


class Calls(ABC):
    """Make one with `launch.control`, as in `control.call(Calls.allow, folder=...)`."""

    @abstractmethod
    def status(self) -> SidecarStatus: ...

    @abstractmethod
    def stop(self) -> SidecarStatus:
        """Answers with the last status, and then the sidecar ends."""

    @abstractmethod
    def allow(self, *, folder: str) -> None: ...

    @abstractmethod
    def revoke(self, *, folder: str) -> RevokeSummary: ...

    @abstractmethod
    def settings_changed(self) -> None: ...

    @abstractmethod
    def approvals(self) -> list[ApprovalSummary]: ...

    @abstractmethod
    def approval(self, *, approval_id: str) -> ApprovalSummary: ...

    @abstractmethod
    def answer(
        self,
        *,
        approval_id: str,
        approve: bool,
        remember: bool = False,
        first_words: int | None = None,
        pick: int | None = None,
    ) -> None: ...

    @abstractmethod
    def forget(self, *, answer_id: str) -> str:
        """Withdraws a remembered answer, and returns what it covered."""

    @abstractmethod
    def jobs(self) -> list[JobSummary]: ...

    @abstractmethod
    def job(self, *, job_id: str, cancel: bool) -> JobWithOutput: ...

    @abstractmethod
    def save_usage(self) -> None: ...

    @abstractmethod
    def waive(self, *, file: str, partner: str, reason: str) -> list[str]:
        """Returns the two paths as the project spells them."""

    @abstractmethod
    def withdraw_waiver(self, *, file: str, partner: str) -> list[str]:
        """Returns the two paths as the project spells them."""

    @abstractmethod
    def dismiss(self, *, file: str, line: int | None) -> list[str]:
        """Returns the line findings that were there."""

    @abstractmethod
    def restore_dismissed(self) -> int: ...

    @abstractmethod
    def base(self, *, revision: str | None, change: bool) -> str:
        """Returns the label of the base, after choosing `revision` if `change` is set."""

    @abstractmethod
    def rollback(self, *, checkpoint_id: str | None, typed: Sequence[str], preview: bool) -> str:
        """Restores the paths `typed`, or all, and returns what to print."""
