"""Work in Progress: approvals, the plan, jobs, checkpoints and ChatGPT's recent calls."""

from collections.abc import Sequence
from typing import Any

from cheap_labor.base.wording import count
from cheap_labor.consent.gate import Approval
from cheap_labor.hub import Hub
from cheap_labor.jobs.job import Record, State
from cheap_labor.lsp.folders import Folder
from cheap_labor.lsp.views.rows import (
    ERROR,
    GOOD,
    MUTED,
    WARNING,
    Row,
    by_project,
    capped,
    clock,
    joined,
    row,
    view,
)
from cheap_labor.project.activity import CallRecord

_JOB_LOOKS: dict[State, tuple[str, str]] = {
    "waiting": ("watch", WARNING),
    "running": ("sync~spin", ""),
    "done": ("pass", GOOD),
    "incomplete": ("warning", WARNING),
    "failed": ("error", ERROR),
    "cancelled": ("circle-slash", MUTED),
    "lost": ("question", WARNING),
}
_MOST_DETAIL_LINES, _MOST_STEPS, _MOST_LISTED = 8, 6, 20


def draw(hub: Hub, folders: Sequence[Folder]) -> dict[str, Any]:
    """Every approval is shown, since the project that asks may be open in no window."""
    waiting = hub.gate.waiting()
    rows = [_approval(approval, folders) for approval in waiting]
    rows += by_project([(folder.root.name, _project(hub, folder)) for folder in folders])
    tooltip = f"{count(len(waiting), 'approval')} waiting"
    return view(rows, badge=waiting and {"value": len(waiting), "tooltip": tooltip})


def _project(hub: Hub, folder: Folder) -> list[Row]:
    records = [job.record for job in hub.jobs.listed(folder.root)]
    ended = [record for record in records if not record.is_active][:_MOST_LISTED]
    calls = hub.calls.recent(folder.root)[:_MOST_LISTED]
    return [
        *(_job(folder, record) for record in records if record.state == "running"),
        *_section("Finished jobs", "history", [_job(folder, record) for record in ended]),
        *_section("Recent calls", "plug", list(map(_call, calls))),
    ]


def _section(label: str, icon: str, rows: list[Row]) -> list[Row]:
    """Folded, with its newest entry beside its name."""
    return [row(label, rows[0]["label"], icon=icon, children=rows)] if rows else []


def _approval(approval: Approval, folders: Sequence[Folder]) -> Row:
    request = approval.request
    is_here = [folder.root for folder in folders] == [request.folder]
    leads: Row = {"target": {"id": approval.id}, "click": "showApproval"}
    lines = [] if is_here else [f"in {request.folder}"]
    lines += filter(str.strip, request.detail.splitlines())
    return row(
        request.title,
        key=approval.id,
        tooltip=f"{request.title}\nin {request.folder}\n\n{request.detail}".strip(),
        icon="bell-dot",
        color=WARNING,
        actions=["approve", "deny"] + (["approveAlways"] if request.remember_as else []),
        children=[each | leads for each in capped(lines, _MOST_DETAIL_LINES, row)],
        expanded=True,
        **leads,
    )


def _job(folder: Folder, record: Record) -> Row:
    icon, color = _JOB_LOOKS[record.state]
    leads: Row = {"target": folder.target(id=record.id), "click": "showJob"}
    steps = record.steps[-_MOST_STEPS:] if record.is_active else []
    return row(
        record.title,
        joined(record.state, clock(record.started)),
        key=record.id,
        tooltip=f"{record.title}\n\n{record.result}".strip(),
        icon=icon,
        color=color,
        actions=["cancelJob"] if record.is_active else [],
        children=[row(step.partition("\n")[0], tooltip=step, **leads) for step in steps],
        expanded=True,
        **leads,
    )


def _call(call: CallRecord) -> Row:
    refusal = None if call.outcome in (None, "ok") else f"refused: {call.outcome}"
    arguments = "" if call.arguments == "{}" else call.arguments
    return row(
        call.tool,
        joined(clock(call.received), refusal or arguments),
        key=str(call.received),
        tooltip="\n".join(filter(None, [f"{call.tool} {arguments}", refusal])),
        icon="error" if refusal else "check" if call.outcome else "loading~spin",
        color=ERROR if refusal else MUTED,
    )
