"""Runs one call: finds its project, logs it, drops a duplicate, and answers in time."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import anyio
from anyio.lowlevel import current_token
from anyio.to_thread import run_sync

from cheap_labor.actions.others_work import others_have_worked
from cheap_labor.base.errors import UserError, explain
from cheap_labor.call_log import CallRecord
from cheap_labor.consent import tokens
from cheap_labor.files import transaction
from cheap_labor.jobs.state import JobOutcome
from cheap_labor.mcp import deduplicate, jobs
from cheap_labor.mcp.replies import Reply
from cheap_labor.mcp.tool import Tool, ToolCall
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction import scope
from cheap_labor.state import Client, SidecarState

_LONGEST_CALL = 43.0
_RUNNING_TOOLS = ("run_command", "implement", "deep_explore", "codex_reply")
# The same call again is a new question once someone else has changed the files.
_RESTING_ON_FILES = ("run_command", "rollback")

# A tool may wait a long time, for a job or a person, and goes on after its caller has left. So tools have
# threads of their own, far more than a few chats use, and can never take those that hooks need.
_workers = ThreadPoolExecutor(128, "tool")


class Dispatcher:
    """With a `client`, every call is for the folder that it started in. Otherwise the token decides."""

    def __init__(
        self, sidecar: SidecarState, door: str, tools: Sequence[Tool], client: Client | None = None
    ) -> None:
        self._sidecar, self._door, self._client = sidecar, door, client
        self._tools = {each.name: each for each in tools}
        self._repeats = deduplicate.Deduplicator()

    async def call(self, name: str, arguments: Mapping[str, Any]) -> Reply:
        record = self._sidecar.calls.received(self._door, name, arguments)
        session = str(arguments.get("session_token"))
        may_be_stale = name in _RESTING_ON_FILES and self._repeats.was_answered(session, (name, arguments))
        if may_be_stale and await run_sync(self._has_new_work, arguments):
            self._repeats.forget(session)
        future, is_repeat = self._repeats.start_once(
            session,
            (name, arguments),
            lambda: _workers.submit(self._run, name, arguments, record),
            writes=name in self._tools and self._tools[name].writes(arguments),
        )
        refusal: str | None = "the caller left before the reply"
        try:
            await _wait_for(future, _LONGEST_CALL)
            if future.done():
                reply = future.result()
            else:
                reply = await run_sync(self._as_job, name, future, record)
            record.job, record.exit_code = reply.job, reply.exit_code
            refusal = reply.render() if reply.is_error else None
        finally:
            self._sidecar.calls.finished(record, refusal)
        return deduplicate.noted(reply) if is_repeat else reply

    def _run(self, name: str, arguments: Mapping[str, Any], record: CallRecord) -> Reply:
        try:
            if name not in self._tools:
                raise UserError(f"There is no tool {name}. The tools are: {', '.join(self._tools)}.")
            tool = self._tools[name]
            workdir = self._workdir(arguments) if tool.needs_token else None
            record.folder = workdir.folder if workdir else None
            interruption = transaction.interruption(workdir) if workdir and not self._client else None
            call = ToolCall(self._sidecar, workdir, str(arguments.get("session_token")))
            with scope.using(_masking_scope(tool, workdir, arguments)):
                reply = tool.run(call, arguments)
            if not self._client:
                self._sidecar.codex.count_call(name)
            if interruption:
                reply.warnings.insert(0, interruption)
        except Exception as error:
            return Reply(explain(error), is_error=True)
        return reply

    def _workdir(self, arguments: Mapping[str, Any]) -> Workdir:
        if self._client:
            project = self._sidecar.projects.open(self._client.cwd, self._client.env)
            is_inside = self._client.cwd.is_relative_to(project.root)
            return Workdir(self._client.cwd if is_inside else project.root, project)
        if not isinstance(token := arguments.get("session_token"), str):
            raise UserError("This tool needs session_token. Call init(project) to get one.")
        folder = tokens.folder_of(token)
        if not folder.is_dir() or folder.resolve() != folder:
            raise UserError(f"{folder} was moved or deleted. Call init with the project's new place.")
        return self._sidecar.workdir(folder)

    def _has_new_work(self, arguments: Mapping[str, Any]) -> bool:
        with suppress(UserError):
            chat = self._sidecar.chats.of(str(arguments.get("session_token")))
            return others_have_worked(self._sidecar, self._workdir(arguments), chat.id)
        return False

    def _as_job(self, name: str, future: "Future[Reply]", record: CallRecord) -> Reply:
        if record.folder is None or self._client:
            return Reply(f"{name} took too long. Ask for less, or try again shortly.", is_error=True)

        def outcome(_: object) -> JobOutcome:
            return JobOutcome("failed" if future.result().is_error else "done", future.result().render())

        return jobs.job_reply(self._sidecar.jobs.start(record.folder, "call", name, outcome))


def _masking_scope(tool: Tool, workdir: Workdir | None, arguments: Mapping[str, Any]) -> scope.Scope | None:
    if workdir is None:
        return None
    here = workdir.project.secrets.scope(workdir.folder)
    is_run = tool.name in _RUNNING_TOOLS or bool(tool.effect != "reads" and arguments.get("then"))
    if is_run or tool.effect != "reads":
        here.note_arguments(dict(arguments), is_run=is_run)
    return here


async def _wait_for(future: Future[Reply], seconds: float) -> None:
    """Returns when the future is done or the time is up. The work itself is never cancelled."""
    done, loop = anyio.Event(), current_token()

    def wake(_: object) -> None:
        with suppress(anyio.RunFinishedError):
            loop.try_run_sync_soon(done.set)

    future.add_done_callback(wake)
    with anyio.move_on_after(seconds):
        await done.wait()
