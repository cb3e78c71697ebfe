"""Rolling back, for a chat or for the human. timeline/rollback.py works out which files change."""

from collections.abc import Callable, Sequence

from cheap_labor.actions.approval import NeedsApproval
from cheap_labor.base import sensitive
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count
from cheap_labor.consent.gate import ApprovalRequest
from cheap_labor.project.workdir import Workdir
from cheap_labor.state import SidecarState
from cheap_labor.timeline import checkpoints, rollback
from cheap_labor.timeline.rollback import Plan


def preview(workdir: Workdir, checkpoint_id: str | None, only: Sequence[str] = (), *, by_human: bool) -> Plan:
    return rollback.plan(workdir, checkpoints.find(workdir.folder, checkpoint_id), only, by_human=by_human)


def for_chat(
    sidecar: SidecarState, workdir: Workdir, checkpoint_id: str | None, only: Sequence[str]
) -> str | NeedsApproval[str]:
    with sidecar.jobs.writing(workdir.folder):
        shown = preview(workdir, checkpoint_id, only, by_human=False)

        def plan() -> Plan:
            return rollback.plan(workdir, shown.checkpoint, only)

        request = _request(workdir, shown, plan)
        if not shown.steps or not sidecar.gate.needs_answer(request):
            return rollback.perform(workdir, shown)
    return NeedsApproval("rollback", request, lambda: _perform(sidecar, workdir, plan))


def for_human(
    sidecar: SidecarState,
    workdir: Workdir,
    checkpoint_id: str | None,
    only: Sequence[str] = (),
    confirmed: Plan | None = None,
) -> str:
    """With `confirmed`, the preview that the human saw, it does that or nothing."""

    def plan() -> Plan:
        planned = preview(workdir, checkpoint_id, only, by_human=True)
        if confirmed and planned.steps != confirmed.steps:
            raise UserError("Files changed while you were asked, so nothing was restored. Try again.")
        return planned

    return _perform(sidecar, workdir, plan)


def _perform(sidecar: SidecarState, workdir: Workdir, plan: Callable[[], Plan]) -> str:
    with sidecar.jobs.writing(workdir.folder):
        return rollback.perform(workdir, plan())


def _request(workdir: Workdir, shown: Plan, plan_again: Callable[[], Plan]) -> ApprovalRequest:
    target = shown.checkpoint
    title = f"Roll back {count(len(shown.steps), 'file')} to checkpoint {target.id}"
    if target.note:
        title += f" ({target.note})"
    return ApprovalRequest(
        workdir.folder,
        title,
        shown.describe(len(shown.steps)),
        even_in_auto=shown.head_moved or any(sensitive.runs_unasked(step.path) for step in shown.steps),
        fingerprint=lambda: (plan_again().steps, workdir.project.baseline().head),
    )
