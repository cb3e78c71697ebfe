"""`run_command`: confined by the sandbox, or else approved by the human. Never classified."""

import json
import os
import shlex
import shutil
from collections.abc import Callable
from typing import Literal

from cheap_labor.base import paths, wording
from cheap_labor.base.errors import UserError
from cheap_labor.codex.confining import toolchains
from cheap_labor.codex.confining.command_server import NoSandbox
from cheap_labor.codex.confining.sandbox import Sandbox
from cheap_labor.codex.running import results
from cheap_labor.codex.running.changes import conclude
from cheap_labor.codex.running.execution import Command, start_unconfined
from cheap_labor.codex.running.results import Result
from cheap_labor.codex.sweeping.sentry import Sentry
from cheap_labor.codex.sweeping.standby import posted_sentry
from cheap_labor.consent.gate import Request
from cheap_labor.jobs.job import Job, Outcome
from cheap_labor.jobs.runner import Jobs
from cheap_labor.workbench import checkpoints
from cheap_labor.workbench.bench import Workbench

AskedAccess = Literal["read", "write", "full"]

_ROOM = 11_000
# A reading command that ends this soon never becomes a job.
_QUICK_SECONDS = 3.0
_CONFINED = (
    "It runs in the sandbox, where it can change the project's files. "
    "A checkpoint is taken first, of all that git doesn't ignore."
)
_UNCONFINED = "It runs with no sandbox, so it can read and change all that you can, and use the network."


def run(
    jobs: Jobs, sandbox: Sandbox, bench: Workbench, command: Command, access: AskedAccess
) -> Job | Result:
    if access == "full":
        return _unconfined(jobs, bench, command, _UNCONFINED)
    try:
        confinement = sandbox.prepare()
    except NoSandbox as cause:
        return _unconfined(jobs, bench, command, f"{_UNCONFINED}\nWhy there is no sandbox: {cause}")
    if access == "write":
        return _writing(jobs, sandbox, bench, command)
    execution = sandbox.start(command, "read", confinement)

    def result() -> Result:
        return results.collect(execution, bench.folder, _ROOM, ("read", confinement))

    def work(job: Job) -> Outcome:
        results.wait_for(execution, job)
        return _outcome(job, result())

    if execution.ends_within(min(_QUICK_SECONDS, command.seconds)):
        return result()
    try:
        return jobs.start(bench.folder, "command", shlex.join(command.words), work)
    except UserError:
        execution.stop("no job could be started")
        raise


def run_writing(job: Job, sandbox: Sandbox, sentry: Sentry, command: Command, room: int) -> Result:
    confinement = sandbox.prepare()
    execution = sandbox.start(command, "write", confinement)
    try:
        results.wait_for(execution, job)
    finally:
        sentry.check()
    return results.collect(execution, job.folder, room, ("write", confinement))


def _writing(jobs: Jobs, sandbox: Sandbox, bench: Workbench, command: Command) -> Job:
    def perform(job: Job) -> tuple[Result, list[str]]:
        with posted_sentry(jobs, job, bench, sandbox.planner) as sentry:
            return run_writing(job, sandbox, sentry, command, _ROOM), sentry.watch.notes

    return _start(jobs, bench, command, _request(bench, command, "write", _CONFINED), perform)


def _unconfined(jobs: Jobs, bench: Workbench, command: Command, warning: str) -> Job:
    _refuse_if_ambiguous(bench, command)

    def perform(job: Job) -> tuple[Result, list[str]]:
        execution = start_unconfined(command)
        results.wait_for(execution, job)
        return results.collect(execution, bench.folder, _ROOM, None), []

    return _start(jobs, bench, command, _request(bench, command, "full", warning), perform)


def _refuse_if_ambiguous(bench: Workbench, command: Command) -> None:
    """Or a `pip install` that was retried with access=full would change the user's own Python."""
    name, folders = command.words[0], toolchains.project_programs(bench.folder, command.cwd)
    if "/" not in name and (own := shutil.which(name, path=os.pathsep.join(folders))):
        raise UserError(
            f"Outside the sandbox the project's tools aren't on the PATH, so nothing was run. For the "
            f"project's {name}, give the command as {os.path.relpath(own, command.cwd)}. For another, give "
            "its full path."
        )


def _request(bench: Workbench, command: Command, access: AskedAccess, warning: str) -> Request:
    line, folder = shlex.join(command.words), paths.relative(bench.folder, str(command.cwd))
    return Request(
        bench.folder,
        f"Run with {'no sandbox' if access == 'full' else 'write access'}: {wording.shortened(line, 120)}",
        f"{warning}\n\nIn {command.cwd}:\n{line}",
        even_in_auto=access == "full",
        remember_as=json.dumps([access, folder, *command.words]),
        fingerprint=command.cwd.resolve,
    )


def _start(
    jobs: Jobs,
    bench: Workbench,
    command: Command,
    request: Request,
    perform: Callable[[Job], tuple[Result, list[str]]],
) -> Job:
    line = shlex.join(command.words)

    def work(job: Job) -> Outcome:
        checkpoint = checkpoints.take(bench, f"before {line}")
        job.store(checkpoint=checkpoint.id)
        result, notes = perform(job)
        changes = conclude(job, bench, checkpoint, first=checkpoint)
        return _outcome(job, result, *notes, changes.verdict, f"checkpoint: {checkpoint.id}", changes.summary)

    return jobs.start(bench.folder, "command", line, work, writes=True, request=request)


def _outcome(job: Job, result: Result, *preamble: str) -> Outcome:
    text = "\n".join(filter(None, [*preamble, str(result)]))
    if result.stopped_because:
        return Outcome("cancelled" if job.cancelled.is_set() else "incomplete", text)
    return Outcome("done", text)
