"""Work in Progress: approvals, the plan, jobs, checkpoints and ChatGPT's recent calls."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cheap_labor.base import bridge_folder
from cheap_labor.base.errors import UserError, explain
from cheap_labor.base.phrases import count
from cheap_labor.call_log import CallRecord
from cheap_labor.consent.gate import Approval
from cheap_labor.jobs.details import Tokens
from cheap_labor.jobs.record import JobRecord
from cheap_labor.jobs.state import JobState
from cheap_labor.lsp.folders import Folder
from cheap_labor.lsp.views.rows import (
    ERROR,
    GOOD,
    INFO,
    MUTED,
    WARNING,
    Row,
    by_project,
    capped,
    clock,
    joined,
    row,
    tree_view,
)
from cheap_labor.plans import plan_files
from cheap_labor.plans.task_list import Task, TaskStatus
from cheap_labor.state import SidecarState

_JOB_LOOKS: dict[JobState, tuple[str, str]] = {
    "waiting": ("watch", WARNING),
    "running": ("sync~spin", ""),
    "done": ("pass", GOOD),
    "incomplete": ("warning", WARNING),
    "failed": ("error", ERROR),
    "cancelled": ("circle-slash", MUTED),
    "lost": ("question", WARNING),
}
_TASK_LOOKS: dict[TaskStatus, tuple[str, str, str]] = {
    "todo": ("", "circle-large-outline", MUTED),
    "in-progress": ("in progress", "arrow-right", INFO),
    "done": ("done", "check", GOOD),
    "blocked": ("blocked", "error", ERROR),
}
_MOST_DETAIL_LINES, _MOST_STEPS, _MOST_LISTED, _MOST_TASKS = 8, 5, 20, 100


def draw(sidecar: SidecarState, folders: Sequence[Folder]) -> dict[str, Any]:
    """Every approval is shown, since the project that asks may be open in no window."""
    waiting = sidecar.gate.waiting()
    rows = [_approval(approval, folders) for approval in waiting]
    rows += by_project([(folder.root.name, _project(sidecar, folder)) for folder in folders])
    tooltip = f"{count(len(waiting), 'approval')} waiting"
    return tree_view(rows, badge=waiting and {"value": len(waiting), "tooltip": tooltip})


def _project(sidecar: SidecarState, folder: Folder) -> list[Row]:
    records = [job.record for job in sidecar.jobs.listed(folder.root)]
    ended = [record for record in records if not record.is_active][:_MOST_LISTED]
    calls = sidecar.calls.recent(folder.root)
    workdirs = folder.workdirs()
    return [
        *(_job(folder, record) for record in records if _has_begun(record)),
        *(each for workdir in workdirs for each in _plan(folder, workdir)),
        *_section("Finished jobs", "history", [_job(folder, record) for record in ended]),
        *_section("Recent calls", "plug", list(map(_call, calls[:_MOST_LISTED]))),
    ]


def _has_begun(record: JobRecord) -> bool:
    """A job that only waits for its approval is shown as that approval."""
    return record.is_active and (record.state == "running" or bool(record.steps))


def _plan(folder: Folder, workdir: Path) -> list[Row]:
    file = (workdir / bridge_folder.NAME / "TASKS.md").relative_to(folder.root).as_posix()
    label = "Plan" if workdir == folder.root else f"Plan for {workdir.name}"
    try:
        tasks = plan_files.tasks(workdir)
    except (UserError, OSError) as error:
        return [row(label, explain(error), icon="warning", color=WARNING)]

    def draw_task(task: Task) -> Row:
        remark, icon, color = _TASK_LOOKS[task.status]
        target = folder.target(path=file, line=task.line + 1)
        return row(task.text, joined(remark, task.note), icon=icon, color=color, target=target, click="open")

    if not tasks:
        return []
    done = sum(task.status == "done" for task in tasks)
    children = capped(tasks, _MOST_TASKS, draw_task)
    tally = f"{done} of {len(tasks)} done"
    return [row(label, tally, icon="checklist", children=children, expanded=done < len(tasks))]


def _section(label: str, icon: str, rows: list[Row]) -> list[Row]:
    """Folded, with its newest entry beside its name."""
    return [row(label, rows[0]["label"], icon=icon, children=rows)] if rows else []


def _approval(approval: Approval, folders: Sequence[Folder]) -> Row:
    request = approval.request
    is_here = [folder.root for folder in folders] == [request.folder]
    leads: Row = {"target": {"id": approval.id}, "click": "showApproval"}
    lines = [] if is_here else [f"in {request.folder}"]
    lines += filter(str.strip, request.detail.splitlines())
    actions = ["approve", "deny"]
    if request.remember_as:
        actions.append("approveAlways")
    return row(
        request.title,
        key=approval.id,
        tooltip=f"{request.title}\nin {request.folder}\n\n{request.detail}".strip(),
        icon="bell-dot",
        color=WARNING,
        actions=actions,
        children=[{"icon": "blank"} | each | leads for each in capped(lines, _MOST_DETAIL_LINES, row)],
        expanded=True,
        **leads,
    )


def _job(folder: Folder, record: JobRecord) -> Row:
    icon, color = _JOB_LOOKS[record.state]
    leads: Row = {"target": folder.target(id=record.id), "click": "showJob"}
    tokens = record.data.tokens or Tokens()
    spent = count(tokens.total, "token") if tokens.total else None
    facts = joined(record.state, spent, clock(record.started))
    steps = record.steps[-_MOST_STEPS:] if record.is_active else []
    children = [row(step.partition("\n")[0], tooltip=step, icon="circle-small", **leads) for step in steps]
    if steps:
        # A long title hides the description, so a running job has its facts in a row of their own.
        children.insert(0, row(facts, key="facts", icon="dashboard", tooltip=f"Tokens: {tokens}", **leads))
    actions = []
    if record.data.checkpoint:
        actions.append("openJobChange")
    if record.is_active:
        actions.append("cancelJob")
    return row(
        record.title,
        "" if steps else facts,
        key=record.id,
        tooltip=f"{record.title}\n{facts}\n\n{record.result}".strip(),
        icon=icon,
        color=color,
        actions=actions,
        children=children,
        expanded=True,
        **leads,
    )


def _call(call: CallRecord) -> Row:
    refusal = None
    if call.outcome is None:
        icon, color = "loading~spin", MUTED
    elif call.outcome == "ok":
        icon, color = "check", MUTED
    else:
        icon, color, refusal = "error", ERROR, f"refused: {call.outcome}"
    arguments = "" if call.arguments == "{}" else call.arguments
    return row(
        call.tool,
        joined(clock(call.received), refusal or arguments),
        key=str(call.received),
        tooltip="\n".join(filter(None, [f"{call.tool} {arguments}", refusal])),
        icon=icon,
        color=color,
    )
