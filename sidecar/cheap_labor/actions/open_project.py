"""Opening or creating a project for a chat. A folder that isn't allowed yet needs the human's yes."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cheap_labor.base.case_folding import real_folder
from cheap_labor.base.errors import UserError
from cheap_labor.consent import grants, tokens
from cheap_labor.consent.gate import ApprovalRequest
from cheap_labor.files import project_search
from cheap_labor.jobs.job import Job
from cheap_labor.jobs.record import JobRecord
from cheap_labor.jobs.runner import Jobs
from cheap_labor.jobs.state import JobOutcome

_KIND = "allow"
_WHAT_IT_ALLOWS = (
    "ChatGPT will be able to read and edit files there, and to run sandboxed commands and Codex."
)
_RECENT_JOBS = 3


@dataclass(frozen=True)
class OpenedProject:
    """`open_jobs` are still going, or recently stopped short."""

    folder: Path
    token: str
    open_jobs: list[JobRecord]


@dataclass(frozen=True)
class AccessQuestion:
    """`last_refusal` is how the same question ended last time, if that was a no."""

    job: Job
    last_refusal: str | None


def open_project(jobs: Jobs, typed: str) -> OpenedProject | AccessQuestion:
    folder = _folder(typed)
    is_asked = _is_still_asked(jobs, folder)
    if not folder.is_dir() and not is_asked:
        raise UserError(
            f"{folder} is not a folder. Find it with find_projects, or make it with create_project."
        )
    if grants.covering(folder):
        return _open(jobs, folder)
    return _ask(jobs, folder, f"Let ChatGPT work in {folder}", lambda: None)


def create_and_open(jobs: Jobs, typed: str) -> OpenedProject | AccessQuestion:
    folder = _folder(typed)
    _is_still_asked(jobs, folder)
    if not os.path.lexists(folder):
        if not grants.covering(folder):
            title = f"Create {folder}, and let ChatGPT work in it"
            return _ask(jobs, folder, title, lambda: project_search.create(folder))
        project_search.create(folder)
    elif not (grants.covering(folder) and folder.is_dir() and os.listdir(folder) == [".git"]):
        raise UserError(f"{folder} exists already. Open it with init, or choose another name.")
    return _open(jobs, folder)


def _folder(typed: str) -> Path:
    path = os.path.expanduser(typed.strip().replace("\0", ""))
    if not os.path.isabs(path):
        named = [folder for folder in project_search.find(path) if folder.name == path]
        if len(named) != 1:
            raise UserError(
                f"Give the project's full path, such as ~/code/{typed}. find_projects can look for it."
            )
        path = str(named[0])
    folder = real_folder(path)
    grants.require_fit_for_project(folder)
    return folder


def _question(jobs: Jobs, folder: Path) -> Job | None:
    return next((job for job in jobs.active() if job.record.kind == _KIND and job.folder == folder), None)


def _is_still_asked(jobs: Jobs, folder: Path) -> bool:
    """First lets an answer that was just given take effect."""
    job = _question(jobs, folder)
    if job and all(approval.answer for approval in job.approvals):
        job.wait(5)
    elif job and grants.covering(folder):
        jobs.cancel(job)  # `cheap-labor allow` has answered it
    return bool(job and job.record.is_active)


def _ask(jobs: Jobs, folder: Path, title: str, prepare: Callable[[], None]) -> AccessQuestion:
    def work(_: Job) -> JobOutcome:
        prepare()
        grants.allow(folder)
        return JobOutcome("done", f"{folder} is allowed.")

    request = ApprovalRequest(folder, title, _WHAT_IT_ALLOWS, fingerprint=lambda: os.path.realpath(folder))
    earlier = next((job.record for job in jobs.listed(folder) if job.record.kind == _KIND), None)
    refusal = earlier.result if earlier and earlier.state in ("cancelled", "failed") else None
    job = _question(jobs, folder) or jobs.start(folder, _KIND, title, work, request=request)
    return AccessQuestion(job, refusal)


def _open(jobs: Jobs, folder: Path) -> OpenedProject:
    records = [job.record for job in jobs.listed(folder) if job.folder == folder and job.record.kind != _KIND]
    open_jobs = [
        record
        for rank, record in enumerate(records)
        if record.is_active or (rank < _RECENT_JOBS and record.state in ("lost", "incomplete"))
    ]
    return OpenedProject(folder, tokens.issue(folder), open_jobs)
