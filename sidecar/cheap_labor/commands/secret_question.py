"""Where the system can't mask a secret file in the sandbox, the human is asked once to show the file."""

import glob
from dataclasses import replace
from pathlib import Path

from cheap_labor.commands.results import CommandResult
from cheap_labor.consent.gate import ApprovalRequest
from cheap_labor.jobs.job import Job
from cheap_labor.jobs.runner import Jobs
from cheap_labor.jobs.state import JobOutcome
from cheap_labor.sandbox import extra_access
from cheap_labor.sandbox.extra_access import ExtraAccess
from cheap_labor.sandbox.policy import Policy

_KIND = "show secret"
_WHY = (
    "A command failed, as it can't read this file, and this system can't give it a masked copy. If you "
    "approve, this project's commands and Codex jobs read its secrets until `cheap-labor grant --reset`. "
    "You won't be asked again."
)


def asked_once(jobs: Jobs, root: Path, result: CommandResult, policy: Policy) -> CommandResult:
    """`result`, with the question as its remedy if it failed on such a file."""
    obstacle = result.obstacle
    name = obstacle.secret if obstacle and not policy.wrapper else None
    if not obstacle or not name or name in extra_access.of(root).asked_secrets:
        return result

    def show(_: Job) -> JobOutcome:
        extra_access.add(root, ExtraAccess(secrets=[glob.escape(name)]))
        return JobOutcome("done", f"Commands can read {name} now. Run the command again.")

    request = ApprovalRequest(root, f"Let sandboxed commands read the secret file {name}", _WHY)
    job = jobs.start(root, _KIND, request.title, show, request=request)
    extra_access.add(root, ExtraAccess(asked_secrets=[name]))
    asks = " ".join(approval.instructions for approval in job.approvals)
    return replace(result, obstacle=replace(obstacle, remedy=f"{asks} Then call job_wait(job={job.id})"))
