"""`plan_read`, `plan_write` and `task_update`."""

from cheap_labor.actions import plan
from cheap_labor.base import bridge_folder
from cheap_labor.base.bridge_folder import PLAN_FILES, PlanFile
from cheap_labor.base.phrases import count
from cheap_labor.chats import guard_remarks
from cheap_labor.guard import messages
from cheap_labor.mcp.replies import Reply
from cheap_labor.mcp.tool import ToolCall, tool
from cheap_labor.plans import plan_files
from cheap_labor.plans.task_list import TaskStatus


@tool("reads")
def plan_read(call: ToolCall, file: PlanFile | None = None) -> Reply:
    """Read a plan file, or all three."""
    parts = []
    for name in [file] if file else PLAN_FILES:
        if (content := plan_files.read_for(call.chat, call.workdir.folder, name)) is not None:
            parts += [f"--- {name} ---", plan_files.shown(name, content)]
    if not parts:
        return Reply(f"There is no {file or 'plan'} yet.")
    return Reply(*parts, rest=f"read_file pages through each in {bridge_folder.NAME}/.")


@tool("overwrites")
def plan_write(call: ToolCall, file: PlanFile, content: str) -> Reply:
    """Replace a plan file. Reports the fragile files and partners that the files named in it bring."""
    written = plan.write(call.sidecar, call.workdir, call.chat, file, content)
    reply = Reply(f"Wrote {file}. The plan names {count(len(written.keys), 'tracked file')}.")
    if written.backup:
        reply.parts.append(f"Its earlier text is in backup {written.backup}.")
    if written.decision is not None:
        if findings := guard_remarks.findings(call.chat, written.decision, 4000):
            reply.warnings.append(f"If those files change:\n{findings}")
        if advice := messages.advice(written.decision):
            reply.parts.append(advice)
    return reply


@tool("overwrites")
def task_update(call: ToolCall, task: str, status: TaskStatus, note: str | None = None) -> Reply:
    """Set the status of the one task in TASKS.md that matches this text."""
    updated, tasks = plan.update_task(call.sidecar, call.workdir, call.chat, task, status, note)
    done = sum(each.status == "done" for each in tasks)
    return Reply(f"{updated.text}: {updated.status}. {done} of {count(len(tasks), 'task')} done.")
