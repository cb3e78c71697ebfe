"""The three tools that need no token: finding, making and opening a project."""

import os
from collections.abc import Callable
from importlib import resources
from pathlib import Path

from cheap_labor.base import settings
from cheap_labor.base.case_folding import real_folder
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import one_line
from cheap_labor.consent import grants, tokens
from cheap_labor.consent.gate import ApprovalRequest
from cheap_labor.files import project_search
from cheap_labor.jobs.job import Job
from cheap_labor.jobs.state import JobOutcome
from cheap_labor.mcp import briefing
from cheap_labor.mcp.replies import Reply
from cheap_labor.mcp.tool import ToolCall, tool
from cheap_labor.redaction.mask import Masked

_WORKFLOW = Masked((resources.files(__package__) / "workflow.md").read_text("utf-8").strip())
_MOST_FOUND = 20
_KIND = "allow"
_WHAT_IT_ALLOWS = (
    "ChatGPT will be able to read and edit files there, and to run sandboxed commands and Codex."
)


@tool("reads", needs_token=False)
def find_projects(call: ToolCall, query: str = "") -> Reply:
    """Find the user's project folders by a rough name, or below a path such as ~/code."""
    found = project_search.find(query)
    if not found:
        return Reply("No project matches. Ask the user for the folder's path, and call init with it.")
    lines = [
        one_line(str(folder)) + ("" if grants.covering(folder) else " (init will ask the user)")
        for folder in found[:_MOST_FOUND]
    ]
    return Reply(
        *lines, f"and {len(found) - _MOST_FOUND} more; narrow the query" if len(found) > _MOST_FOUND else ""
    )


@tool("adds", needs_token=False)
def create_project(call: ToolCall, project: str) -> Reply:
    """Make a new folder with a git repository, and open it as init does."""
    folder = _folder(project)
    _settle(call, folder)
    if not os.path.lexists(folder):
        if not grants.covering(folder):
            return _ask(
                call,
                folder,
                f"Create {folder}, and let ChatGPT work in it",
                lambda: project_search.create(folder),
            )
        project_search.create(folder)
    elif not (grants.covering(folder) and folder.is_dir() and os.listdir(folder) == [".git"]):
        raise UserError(f"{folder} exists already. Open it with init, or choose another name.")
    return _armed(call, folder)


@tool("adds", needs_token=False, repeatable=lambda arguments: True)
def init(call: ToolCall, project: str) -> Reply:
    """Open a project by its path. Returns the session_token, the workflow to follow and a briefing."""
    folder = _folder(project)
    is_asked = _settle(call, folder)
    if not folder.is_dir() and not is_asked:
        raise UserError(
            f"{folder} is not a folder. Find it with find_projects, or make it with create_project."
        )
    if grants.covering(folder):
        return _armed(call, folder)
    return _ask(call, folder, f"Let ChatGPT work in {folder}", lambda: None)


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


def _question(call: ToolCall, folder: Path) -> Job | None:
    return next(
        (job for job in call.sidecar.jobs.active() if job.record.kind == _KIND and job.folder == folder), None
    )


def _settle(call: ToolCall, folder: Path) -> bool:
    """Lets an answer that was just given take effect. Returns whether a question is still open."""
    job = _question(call, folder)
    if job and all(approval.answer for approval in job.approvals):
        job.wait(5)
    elif job and grants.covering(folder):
        call.sidecar.jobs.cancel(job)  # `cheap-labor allow` has answered it
    return bool(job and job.record.is_active)


def _ask(call: ToolCall, folder: Path, title: str, prepare: Callable[[], None]) -> Reply:
    def work(_: Job) -> JobOutcome:
        prepare()
        grants.allow(folder)
        return JobOutcome("done", f"{folder} is allowed.")

    request = ApprovalRequest(folder, title, _WHAT_IT_ALLOWS, fingerprint=lambda: os.path.realpath(folder))
    earlier = next((job for job in call.sidecar.jobs.listed(folder) if job.record.kind == _KIND), None)
    was_refused = earlier is not None and earlier.record.state in ("cancelled", "failed")
    job = _question(call, folder) or call.sidecar.jobs.start(folder, _KIND, title, work, request=request)
    return Reply(
        f"job: {job.id}",
        "state: waiting",
        *(approval.instructions for approval in job.approvals),
        "When they have, call init again for the session_token.",
        warnings=[f"Last time: {earlier.record.result}"] if earlier and was_refused else [],
    )


def _armed(call: ToolCall, folder: Path) -> Reply:
    jobs = [
        job.record
        for job in call.sidecar.jobs.listed(folder)
        if job.folder == folder and job.record.kind != _KIND
    ]
    open_jobs = [
        record
        for rank, record in enumerate(jobs)
        if record.is_active or (rank < 3 and record.state in ("lost", "incomplete"))
    ]
    return Reply(
        Masked(f"session_token: {tokens.issue(folder)}"),
        one_line(f"Project: {folder} (mode: {settings.current().mode})"),
        _WORKFLOW,
        *(f"Job {record.id} is {record.state}: {record.title}" for record in open_jobs[:5]),
        *briefing.briefing(call.sidecar.workdir(folder)),
    )
