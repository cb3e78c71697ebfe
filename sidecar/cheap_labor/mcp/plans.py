"""`plan_read`, `plan_write` and `task_update`."""

import re

from cheap_labor.base import bridge_folder
from cheap_labor.base.bridge_folder import PLAN_FILES, PlanFile
from cheap_labor.base.phrases import count
from cheap_labor.files import text
from cheap_labor.guard import judge, messages
from cheap_labor.mcp.replies import Reply
from cheap_labor.mcp.tool import ToolCall, tool
from cheap_labor.plans import plan_files
from cheap_labor.plans.plan_files import TaskStatus
from cheap_labor.redaction.mask import redact


@tool("reads")
def plan_read(call: ToolCall, file: PlanFile | None = None) -> Reply:
    """Read a plan file, or all three."""
    parts = []
    for name in [file] if file else PLAN_FILES:
        if (content := plan_files.read(call.workdir.folder, name)) is not None:
            parts += [
                f"--- {name} ---",
                redact(re.sub("\r\n?", "\n", text.legible(content)).lstrip("\ufeff")),
            ]
    rest = f"read_file pages through each in {bridge_folder.NAME}/."
    return Reply(*parts or [f"There is no {file or 'plan'} yet."], rest=rest)


@tool("overwrites")
def plan_write(call: ToolCall, file: PlanFile, content: str) -> Reply:
    """Replace a plan file. Reports the fragile files and partners that the files named in it bring."""
    workdir = call.workdir
    backup = plan_files.write(workdir, file, content)
    written = "\n".join(plan_files.read(workdir.folder, name) or "" for name in PLAN_FILES)
    keys = [workdir.key(path) for path in plan_files.named_files(workdir, written)]
    findings = messages.text(judge.judge_plan(call.project, keys), suggest=4) if keys else ""
    return Reply(
        f"Wrote {file}. The plan names {count(len(keys), 'tracked file')}.",
        f"Its earlier text is in backup {backup}." if backup else "",
        warnings=[f"If those files change:\n{findings}"] if findings else [],
    )


@tool("overwrites")
def task_update(call: ToolCall, task: str, status: TaskStatus, note: str | None = None) -> Reply:
    """Set the status of the one task in TASKS.md that matches this text."""
    updated, tasks = plan_files.update_task(call.workdir, task, status, note)
    done = sum(each.status == "done" for each in tasks)
    return Reply(f"{updated.text}: {updated.status}. {done} of {count(len(tasks), 'task')} done.")
