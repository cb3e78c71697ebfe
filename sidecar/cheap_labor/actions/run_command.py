"""Running a chat's command: confined by the sandbox, or else approved by the human. Never classified."""

import json
import os
import shlex
import shutil
from typing import Literal

from cheap_labor.base import paths, phrases
from cheap_labor.base.errors import UserError
from cheap_labor.chats.chat import Chat
from cheap_labor.commands import results
from cheap_labor.commands.changes import conclude
from cheap_labor.commands.recorder import Recorder
from cheap_labor.commands.results import CommandResult
from cheap_labor.commands.sandboxed import run_writing
from cheap_labor.consent.gate import ApprovalRequest
from cheap_labor.jobs.job import Job
from cheap_labor.jobs.runner import Jobs, Work
from cheap_labor.jobs.state import JobOutcome
from cheap_labor.process.execution import Command, start_unconfined
from cheap_labor.project.workdir import Workdir
from cheap_labor.sandbox import toolchains
from cheap_labor.sandbox.command_server import NoSandbox
from cheap_labor.sandbox.quarantine.crash_recovery import quarantined
from cheap_labor.state import SidecarState
from cheap_labor.timeline.steps import Step

AskedAccess = Literal["read", "write", "full"]

_ROOM = 11_000
# A reading command that ends this soon never becomes a job.
_QUICK_SECONDS = 3.0
_CONFINED = "It runs in the sandbox, where it can change the project's files. That can be undone."
_UNCONFINED = "It runs with no sandbox, so it can read and change all that you can, and use the network."


def start_command(
    sidecar: SidecarState, workdir: Workdir, chat: Chat, command: Command, access: AskedAccess
) -> Job | CommandResult:
    jobs, sandbox = sidecar.jobs, sidecar.sandboxes.of(workdir.folder)
    if access == "full":
        return _unconfined(sidecar, workdir, chat, command, _UNCONFINED)
    try:
        policy = sandbox.prepare()
    except NoSandbox as cause:
        return _unconfined(
            sidecar, workdir, chat, command, f"{_UNCONFINED}\nWhy there is no sandbox: {cause}"
        )
    if access == "write":
        return _writing(sidecar, workdir, chat, command)
    execution = sandbox.start(command, "read", policy)

    def result() -> CommandResult:
        return results.collect(execution, workdir.folder, _ROOM, ("read", policy))

    def work(job: Job) -> JobOutcome:
        results.wait_for(execution, job)
        return _outcome(job, result())

    if execution.ends_within(min(_QUICK_SECONDS, command.seconds)):
        return result()
    try:
        return jobs.start(workdir.folder, "command", shlex.join(command.words), work)
    except UserError:
        execution.stop("no job could be started")
        raise


def _writing(sidecar: SidecarState, workdir: Workdir, chat: Chat, command: Command) -> Job:
    sandbox, timeline = sidecar.sandboxes.of(workdir.folder), sidecar.timelines.of(workdir.folder)

    def work(job: Job) -> JobOutcome:
        with quarantined(sidecar.jobs, job, workdir, sandbox.policy_builder) as quarantine:
            recorder = Recorder(timeline, workdir, chat.id, job.id, quarantine)
            with recorder.recording():
                step = _begin(job, recorder, command)
                result = run_writing(job, sandbox, recorder, command, _ROOM)
        return _report(job, recorder, step, result, *quarantine.watch.notes)

    return _start(sidecar.jobs, command, _request(workdir, command, "write", _CONFINED), work)


def _unconfined(sidecar: SidecarState, workdir: Workdir, chat: Chat, command: Command, warning: str) -> Job:
    _refuse_if_ambiguous(workdir, command)

    def work(job: Job) -> JobOutcome:
        recorder = Recorder(sidecar.timelines.of(workdir.folder), workdir, chat.id, job.id, None)
        with recorder.recording():
            step = _begin(job, recorder, command)
            execution = start_unconfined(command)
            results.wait_for(execution, job)
        return _report(job, recorder, step, results.collect(execution, workdir.folder, _ROOM, None))

    return _start(sidecar.jobs, command, _request(workdir, command, "full", warning), work)


def _refuse_if_ambiguous(workdir: Workdir, command: Command) -> None:
    """Or a `pip install` that was retried with access=full would change the user's own Python."""
    name, folders = command.words[0], toolchains.project_programs(workdir.folder, command.cwd)
    if "/" not in name and (own := shutil.which(name, path=os.pathsep.join(folders))):
        raise UserError(
            f"Outside the sandbox the project's tools aren't on the PATH, so nothing was run. For the "
            f"project's {name}, give the command as {os.path.relpath(own, command.cwd)}. For another, give "
            "its full path."
        )


def _request(workdir: Workdir, command: Command, access: AskedAccess, warning: str) -> ApprovalRequest:
    line, folder = shlex.join(command.words), paths.relative(workdir.folder, str(command.cwd))
    return ApprovalRequest(
        workdir.folder,
        f"Run with {'no sandbox' if access == 'full' else 'write access'}: {phrases.shortened(line, 120)}",
        f"{warning}\n\nIn {command.cwd}:\n{line}",
        even_in_auto=access == "full",
        remember_as=json.dumps([access, folder, *command.words]),
        fingerprint=command.cwd.resolve,
    )


def _start(jobs: Jobs, command: Command, request: ApprovalRequest, work: Work) -> Job:
    return jobs.start(
        request.folder, "command", shlex.join(command.words), work, writes=True, request=request
    )


def _begin(job: Job, recorder: Recorder, command: Command) -> Step:
    step = recorder.begin("command", shlex.join(command.words)).step
    with job.storing() as details:
        details.checkpoint = step.id
    return step


def _report(job: Job, recorder: Recorder, step: Step, result: CommandResult, *notes: str) -> JobOutcome:
    changes = conclude(recorder, step, first=step)
    verdict = changes.verdict if changes.paths else ""
    return _outcome(job, result, *notes, verdict, f"checkpoint: {step.id}", changes.summary)


def _outcome(job: Job, result: CommandResult, *preamble: str) -> JobOutcome:
    text = "\n".join(filter(None, [*preamble, str(result)]))
    if result.stopped_because:
        return JobOutcome("cancelled" if job.cancelled.is_set() else "incomplete", text)
    return JobOutcome("done", text)
