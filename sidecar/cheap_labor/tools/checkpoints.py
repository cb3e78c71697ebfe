"""`checkpoint`, `checkpoints` and `rollback`."""

from typing import Annotated

from pydantic import Field

from cheap_labor.base import sensitive
from cheap_labor.base.wording import count, listed
from cheap_labor.consent.gate import Request
from cheap_labor.tools.declaration import Call, tool
from cheap_labor.tools.reading import Strings
from cheap_labor.tools.replies import Reply
from cheap_labor.tools.waiting import when_approved
from cheap_labor.workbench import checkpoints as store
from cheap_labor.workbench import rollback as restoring

_MOST_AUTOMATIC_LISTED = 20


@tool("adds")
def checkpoint(call: Call, note: str = "") -> Reply:
    """Save every file that git doesn't ignore, without a commit."""
    made = store.take(call.bench, note, "named")
    too_large = made.snapshot.too_large
    return Reply(
        f"checkpoint: {made.id}", warnings=[f"Too large to save: {listed(too_large)}"] if too_large else []
    )


@tool("reads")
def checkpoints(call: Call) -> Reply:
    """List checkpoints and edit backups, newest first."""
    every = store.listed(call.bench.folder)
    shown = [
        each.summary
        for rank, each in enumerate(every)
        if each.kind == "named" or rank < _MOST_AUTOMATIC_LISTED
    ]
    older = f"and {len(every) - len(shown):,} older automatic ones, which `cheap-labor checkpoints` lists"
    return Reply(*shown or ["There are no checkpoints yet."], older if len(shown) < len(every) else "")


@tool("overwrites", repeatable=lambda arguments: arguments.get("preview") is True)
def rollback(
    call: Call,
    id: str | None = None,
    paths: Annotated[Strings | None, Field(min_length=1)] = None,
    preview: bool = False,
) -> Reply:
    """Restore files from a checkpoint (default: the newest) or an edit's backup. It can be undone."""
    bench = call.bench
    target = store.find(bench.folder, id)
    only = [bench.path(path, follow=False) for path in paths or ()]
    if preview:
        planned = restoring.plan(bench, target, only)
        return Reply(
            f"Rolling back to {target.summary} would change {count(len(planned.steps), 'file')}.",
            planned.describe(300),
        )

    def perform() -> Reply:
        with call.hub.jobs.writing(bench.folder):
            return Reply(restoring.perform(bench, restoring.plan(bench, target, only)))

    with call.hub.jobs.writing(bench.folder):
        planned = restoring.plan(bench, target, only)
        files = count(len(planned.steps), "file")
        request = Request(
            bench.folder,
            f"Roll back {files} to checkpoint {target.id}" + (f" ({target.note})" if target.note else ""),
            planned.describe(len(planned.steps)),
            even_in_auto=planned.head_moved
            or any(sensitive.runs_unasked(step.path) for step in planned.steps),
            fingerprint=lambda: (restoring.plan(bench, target, only).steps, call.project.baseline().head),
        )
        if not planned.steps or not call.hub.gate.needs_answer(request):
            return Reply(restoring.perform(bench, planned))
    return when_approved(call, "rollback", request, perform)
