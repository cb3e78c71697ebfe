"""One command that may write in the project, run to its end in the sandbox."""

from cheap_labor.commands import results
from cheap_labor.commands.results import CommandResult
from cheap_labor.jobs.job import Job
from cheap_labor.process.execution import Command
from cheap_labor.sandbox.quarantine.detect import Quarantine
from cheap_labor.sandbox.sandbox import Sandbox


def run_writing(
    job: Job, sandbox: Sandbox, quarantine: Quarantine, command: Command, room: int
) -> CommandResult:
    policy = sandbox.prepare()
    execution = sandbox.start(command, "write", policy)
    try:
        results.wait_for(execution, job)
    finally:
        quarantine.check()
    return results.collect(execution, job.folder, room, ("write", policy))
