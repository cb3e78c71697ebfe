"""`checkpoint`, `checkpoints` and `rollback`."""

from typing import Annotated

from pydantic import Field

from cheap_labor.base import sensitive
from cheap_labor.base.phrases import count, listed
from cheap_labor.consent.gate import ApprovalRequest
from cheap_labor.mcp.files import Strings
from cheap_labor.mcp.jobs import when_approved
from cheap_labor.mcp.replies import Reply
from cheap_labor.mcp.tool import ToolCall, tool
from cheap_labor.timeline import checkpoints as store
from cheap_labor.timeline import rollback as restoring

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
    target = store.find(workdir.folder, id)
    only = [workdir.path(path, follow=False) for path in paths or ()]
    if preview:
        planned = restoring.plan(workdir, target, only)
        return Reply(
            f"Rolling back to {target.summary} would change {count(len(planned.steps), 'file')}.",
            planned.describe(300),
        )

    def perform() -> Reply:
        with call.sidecar.jobs.writing(workdir.folder):
            return Reply(restoring.perform(workdir, restoring.plan(workdir, target, only)))

    with call.sidecar.jobs.writing(workdir.folder):
        planned = restoring.plan(workdir, target, only)
        files = count(len(planned.steps), "file")
        request = ApprovalRequest(
            workdir.folder,
            f"Roll back {files} to checkpoint {target.id}" + (f" ({target.note})" if target.note else ""),
            planned.describe(len(planned.steps)),
            even_in_auto=planned.head_moved
            or any(sensitive.runs_unasked(step.path) for step in planned.steps),
            fingerprint=lambda: (restoring.plan(workdir, target, only).steps, call.project.baseline().head),
        )
        if not planned.steps or not call.sidecar.gate.needs_answer(request):
            return Reply(restoring.perform(workdir, planned))
    return when_approved(call, "rollback", request, perform)
