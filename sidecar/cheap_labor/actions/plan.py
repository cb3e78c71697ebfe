"""Writes a plan file, and asks the guard about the files that the plan names."""

from dataclasses import dataclass

from cheap_labor.base.bridge_folder import PLAN_FILES, PlanFile
from cheap_labor.guard import judge
from cheap_labor.guard.decision import Decision
from cheap_labor.plans import plan_files
from cheap_labor.plans.named_files import named_files
from cheap_labor.project.workdir import Workdir

_PATIENCE_SECONDS = 3


@dataclass(frozen=True)
class WrittenPlan:
    """`backup` is the id of the file's earlier text. `decision` is on `keys`, which all plan files name."""

    backup: str | None
    keys: list[str]
    decision: Decision | None


def write(workdir: Workdir, file: PlanFile, content: str) -> WrittenPlan:
    backup = plan_files.write(workdir, file, content)
    whole_plan = "\n".join(plan_files.read(workdir.folder, name) or "" for name in PLAN_FILES)
    keys = [workdir.key(path) for path in named_files(workdir, whole_plan)]
    if keys:
        workdir.project.await_history(_PATIENCE_SECONDS)
    decision = judge.judge_plan(workdir.project, keys) if keys else None
    return WrittenPlan(backup, keys, decision)
