"""`run_command`."""

from typing import Annotated

from pydantic import Field

from cheap_labor.actions.run_command import AskedAccess, start_command
from cheap_labor.base.errors import UserError
from cheap_labor.commands.argv import checked_words
from cheap_labor.jobs.job import Job
from cheap_labor.mcp.files import Strings
from cheap_labor.mcp.jobs import first_reply
from cheap_labor.mcp.replies import Reply
from cheap_labor.mcp.tool import ToolCall, tool
from cheap_labor.process.execution import Command


@tool("overwrites", open_world=True, repeatable=lambda arguments: arguments.get("access") in (None, "read"))
def run_command(
    call: ToolCall,
    command: str,
    args: Strings | None = None,
    cwd: str = "",
    access: AskedAccess = "read",
    timeout_sec: Annotated[float, Field(gt=0, le=7200)] = 300,
) -> Reply:
    """Run a program, such as the tests. Costs no quota. No shell is started: for pipes, run sh with args
    ["-c", line]. access: read (sandboxed: no writes, network or secret files), write (may change the project;
    may ask the user), full (no sandbox; asks the user)."""
    folder = call.workdir.folder / call.workdir.path(cwd)
    if not folder.is_dir():
        raise UserError(f"cwd {cwd} is not a folder. Check the path.")
    words = checked_words([command, *(args or [])])
    started = start_command(
        call.sidecar, call.workdir, call.chat, Command(words, folder, timeout_sec), access
    )
    return first_reply(call, started) if isinstance(started, Job) else Reply(str(started))
