"""`plan_read`, `plan_write` and `task_update`."""

import re

from cheap_labor.base import bridge_folder
from cheap_labor.base.redaction import redact
from cheap_labor.base.wording import count
from cheap_labor.guard import report
from cheap_labor.project import judging
from cheap_labor.tools.declaration import Call, tool
from cheap_labor.tools.replies import Reply
from cheap_labor.workbench import plans, text
from cheap_labor.workbench.plans import PlanFile, Status


@tool("reads")
def plan_read(call: Call, file: PlanFile | None = None) -> Reply:
    """Read a plan file, or all three."""
    parts = []
    for name in [file] if file else plans.PLAN_FILES:
        if (content := plans.read(call.bench.folder, name)) is not None:
            parts += [
                f"--- {name} ---",
                redact(re.sub("\r\n?", "\n", text.legible(content)).lstrip("\ufeff")),
            ]
    rest = f"read_file pages through each in {bridge_folder.NAME}/."
    return Reply(*parts or [f"There is no {file or 'plan'} yet."], rest=rest)


@tool("overwrites")
def plan_write(call: Call, file: PlanFile, content: str) -> Reply:
    """Replace a plan file. Reports the fragile files and partners that the files named in it bring."""
    bench = call.bench
    backup = plans.write(bench, file, content)
    written = "\n".join(plans.read(bench.folder, name) or "" for name in plans.PLAN_FILES)
    keys = [bench.key(path) for path in plans.named_files(bench, written)]
    findings = report.text(judging.judge_plan(call.project, keys), suggest=4) if keys else ""
    return Reply(
        f"Wrote {file}. The plan names {count(len(keys), 'tracked file')}.",
        f"Its earlier text is in backup {backup}." if backup else "",
        warnings=[f"If those files change:\n{findings}"] if findings else [],
    )


@tool("overwrites")
def task_update(call: Call, task: str, status: Status, note: str | None = None) -> Reply:
    """Set the status of the one task in TASKS.md that matches this text."""
    updated, tasks = plans.update_task(call.bench, task, status, note)
    done = sum(each.status == "done" for each in tasks)
    return Reply(f"{updated.text}: {updated.status}. {done} of {count(len(tasks), 'task')} done.")
