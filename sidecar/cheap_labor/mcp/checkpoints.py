"""`checkpoint`, `checkpoints` and `rollback`."""

from typing import Annotated

from pydantic import Field

from cheap_labor.actions.rollback import for_chat
from cheap_labor.actions.rollback import preview as preview_rollback
from cheap_labor.base.phrases import count, listed
from cheap_labor.mcp.files import Strings
from cheap_labor.mcp.jobs import reply_or_ask
from cheap_labor.mcp.replies import Reply
from cheap_labor.mcp.tool import ToolCall, tool
from cheap_labor.timeline import checkpoints as store

_MOST_AUTOMATIC_LISTED = 20


@tool("adds")
def checkpoint(call: ToolCall, note: str = "") -> Reply:
    """Save every file that git doesn't ignore, without a commit."""
    made = store.take(call.workdir, note, "named")
    too_large = made.snapshot.too_large
    return Reply(
        f"checkpoint: {made.id}", warnings=[f"Too large to save: {listed(too_large)}"] if too_large else []
    )


@tool("reads")
def checkpoints(call: ToolCall) -> Reply:
    """List checkpoints and edit backups, newest first."""
    every = store.listed(call.workdir.folder)
    shown = [
        each.summary
        for rank, each in enumerate(every)
        if each.kind == "named" or rank < _MOST_AUTOMATIC_LISTED
    ]
    older = f"and {len(every) - len(shown):,} older automatic ones, which `cheap-labor checkpoints` lists"
    return Reply(*shown or ["There are no checkpoints yet."], older if len(shown) < len(every) else "")


@tool("overwrites", repeatable=lambda arguments: arguments.get("preview") is True)
def rollback(
    call: ToolCall,
    id: str | None = None,
    paths: Annotated[Strings | None, Field(min_length=1)] = None,
    preview: bool = False,
) -> Reply:
    """Restore files from a checkpoint (default: the newest) or an edit's backup. It can be undone."""
    workdir = call.workdir
    only = [workdir.path(path, follow=False) for path in paths or ()]
    if not preview:
        return reply_or_ask(call, for_chat(call.sidecar, workdir, id, only), Reply)
    planned = preview_rollback(workdir, id, only, by_human=False)
    files = count(len(planned.steps), "file")
    return Reply(f"Rolling back to {planned.checkpoint.summary} would change {files}.", planned.describe(300))
