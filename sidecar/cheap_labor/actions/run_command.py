"""Running a chat's command: confined by the sandbox, or else approved by the human. Never classified."""

import os
import shutil
import threading
from dataclasses import replace

from cheap_labor.base import environment, paths, phrases
from cheap_labor.base.errors import UserError
from cheap_labor.chats.chat import Chat
from cheap_labor.commands import background as background_processes
from cheap_labor.commands.background import BackgroundProcess
from cheap_labor.commands.launch import AskedAccess, Launch, outcome
from cheap_labor.commands.results import CommandResult
from cheap_labor.consent.gate import ApprovalRequest
from cheap_labor.consent.proposal import Remark
from cheap_labor.consent.remembered import CommandRule
from cheap_labor.jobs.job import Job
from cheap_labor.jobs.state import JobOutcome
from cheap_labor.process.execution import Command
from cheap_labor.project.workdir import Workdir
from cheap_labor.sandbox import extra_access, toolchains
from cheap_labor.sandbox.command_server import NoSandbox
from cheap_labor.sandbox.diagnosis import INSTEAD_OF_GIT
from cheap_labor.state import SidecarState

# A reading command that ends this soon never becomes a job.
_QUICK_SECONDS = 3.0
_MOST_IN_BACKGROUND = 8
_WRITING_IN_GIT = (
    *("add", "commit", "switch", "checkout", "merge", "rebase", "reset", "revert", "cherry-pick"),
    *("fetch", "pull"),
)
_TITLES = {"write": "write access", "network": "the network", "full": "no sandbox"}
_WARNINGS = {
    "write": "It runs in the sandbox, where it can change the project's files. That can be undone.",
    "network": "It runs in the sandbox, but reaches the internet and this machine's servers, so it could "
    "send the project's files to anyone.",
    "full": "It runs with no sandbox, so it can read and change all that you can, and use the network.",
}


def start_command(
    sidecar: SidecarState,
    workdir: Workdir,
    chat: Chat,
    command: Command,
    access: AskedAccess = "write",
    *,
    network: bool = False,
    background: bool = False,
    is_check: bool = False,
) -> Job | CommandResult:
    """A command in the `background` has no time limit."""
    folder, jobs = workdir.folder, sidecar.jobs
    running = background_processes.running_in(jobs, folder)
    for process in running:
        process.note_use()
    if background:
        if len(running) >= _MOST_IN_BACKGROUND:
            raise UserError(f"{len(running)} background processes run already. End one with job_cancel.")
        command = replace(command, seconds=threading.TIMEOUT_MAX / 2)
    sandbox, timeline = sidecar.sandboxes.of(folder), sidecar.timelines.of(folder)
    no_sandbox = ""
    if access != "full":
        try:
            sandbox.require()
        except NoSandbox as cause:
            access, no_sandbox = "full", f"Why there is no sandbox: {cause}"
    launch = Launch(jobs, sandbox, timeline, workdir, chat, command, access, network, is_check)
    request = _request(launch, no_sandbox, background=background)
    if access == "full":
        _refuse_if_ambiguous(launch)
    if request and sidecar.gate.needs_answer(request):
        _refuse_if_missing(launch)
        _refuse_if_git_would_write(launch)
    if background:
        work = BackgroundProcess(launch).run
        return jobs.start(folder, background_processes.KIND, launch.title, work, request=request)
    if request:
        return jobs.start(folder, "command", launch.title, launch.run, request=request)
    return _read(launch)


def _read(launch: Launch) -> Job | CommandResult:
    started = launch.start()

    def work(job: Job) -> JobOutcome:
        launch.follow(job, started)
        return outcome(job, launch.result(started))

    if started.execution.ends_within(min(_QUICK_SECONDS, launch.command.seconds)):
        return launch.result(started)
    try:
        return launch.jobs.start(launch.workdir.folder, "command", launch.title, work)
    except UserError:
        started.execution.stop("no job could be started")
        raise


def _request(launch: Launch, remark: str, *, background: bool) -> ApprovalRequest | None:
    """None for a command that only reads."""
    root, command = launch.workdir.folder, launch.command
    leave: str = launch.access
    if leave != "full" and launch.online and not extra_access.of(root).network:
        leave = "network"
    if leave == "read":
        return None
    lasting = "It goes on in the background." if background else ""
    warning = "\n".join(filter(None, [_WARNINGS[leave], lasting, remark]))
    place = "" if command.cwd == root else f"In {command.cwd}"
    return ApprovalRequest(
        root,
        f"Run with {_TITLES[leave]}: {phrases.shortened(launch.title, 120)}",
        f"{warning}\n\nIn {command.cwd}:\n{launch.title}",
        only_if_careful=leave == "write",
        remember_as=CommandRule(leave, paths.relative(root, str(command.cwd)), tuple(command.words)),
        fingerprint=command.cwd.resolve,
        remarks=(Remark(launch.title, "command"), Remark(place), Remark(warning, "warning")),
    )


def _refuse_if_ambiguous(launch: Launch) -> None:
    """Or a `pip install` that was retried with access=full would change the user's own Python."""
    command = launch.command
    name, folders = command.words[0], toolchains.project_programs(launch.workdir.folder, command.cwd)
    if "/" not in name and (own := shutil.which(name, path=os.pathsep.join(folders))):
        raise UserError(
            f"Outside the sandbox the project's tools aren't on the PATH, so nothing was run. For the "
            f"project's {name}, give the command as {os.path.relpath(own, command.cwd)}. For another, give "
            "its full path."
        )


def _refuse_if_git_would_write(launch: Launch) -> None:
    """This only spares the human a useless question. It is the sandbox that keeps `.git` read-only."""
    program, *arguments = launch.command.words
    if launch.access != "full" and program == "git" and arguments and arguments[0] in _WRITING_IN_GIT:
        raise UserError(
            f".git is read-only in the sandbox, so `git {arguments[0]}` would fail. Nothing was asked "
            f"or run. {INSTEAD_OF_GIT}."
        )


def _refuse_if_missing(launch: Launch) -> None:
    """The human isn't asked about a command that can't start. No reply tells what lies outside."""
    name, cwd = launch.command.words[0], launch.command.cwd
    if "/" in name:
        is_outside = paths.relative(launch.workdir.folder, os.path.realpath(cwd / name)) is None
        is_found = is_outside or os.access(cwd / name, os.X_OK)
    elif launch.access == "full":
        is_found = environment.find_program(name) is not None
    else:
        is_found = launch.sandbox.finds(name, cwd)
    if not is_found:
        raise UserError(
            f"{phrases.shortened(name, 80)} can't be started: it is no program of the project or on the "
            "user's PATH. Nothing was asked or run. Check the name."
        )
