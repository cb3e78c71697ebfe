"""Changing files for a chat: draft, judge, ask if need be, back up, write."""

from collections.abc import Callable
from dataclasses import dataclass

from cheap_labor.actions.approval import NeedsApproval
from cheap_labor.edits.draft import Draft
from cheap_labor.guard.decision import Decision
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.mask import Masked
from cheap_labor.state import SidecarState


@dataclass(frozen=True)
class AppliedEdit:
    paths: list[str]
    diff: Masked
    backup_id: str
    decision: Decision


def edit(
    sidecar: SidecarState, workdir: Workdir, fill: Callable[[Draft], None]
) -> AppliedEdit | NeedsApproval[AppliedEdit] | None:
    """`fill` puts the changes into the draft. None if they would leave every file as it is."""
    draft = Draft(workdir)

    def apply_later() -> AppliedEdit:
        with sidecar.jobs.writing(workdir.folder):
            return _apply(draft)

    with sidecar.jobs.writing(workdir.folder):
        fill(draft)
        if not draft.paths:
            return None
        request = draft.request()
        if request is None:
            return _apply(draft)
        draft.judge()  # the human isn't asked about an edit that the guard denies
    return NeedsApproval("edit", request, apply_later)


def _apply(draft: Draft) -> AppliedEdit:
    decision, diff = draft.judge(), draft.diff()
    return AppliedEdit(draft.paths, diff, draft.apply(), decision)
