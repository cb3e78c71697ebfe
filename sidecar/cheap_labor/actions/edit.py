"""Changing files for a chat: draft, judge, ask if need be, and write as one step of the timeline."""

from collections.abc import Callable
from dataclasses import dataclass

from cheap_labor.actions.approval import NeedsApproval
from cheap_labor.base.errors import UserError
from cheap_labor.chats import stale_reads
from cheap_labor.chats.chat import Chat
from cheap_labor.edits.draft import Draft
from cheap_labor.guard.decision import Decision
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.mask import Masked
from cheap_labor.state import SidecarState
from cheap_labor.timeline.timeline import Timeline


@dataclass(frozen=True)
class AppliedEdit:
    paths: list[str]
    diff: Masked
    step_id: str
    decision: Decision


def edit(
    sidecar: SidecarState, workdir: Workdir, chat: Chat, fill: Callable[[Draft], None]
) -> AppliedEdit | NeedsApproval[AppliedEdit] | None:
    """`fill` puts the changes into the draft. None if they would leave every file as it is."""
    draft, timeline = Draft(workdir), sidecar.timelines.of(workdir.folder)

    def require_saved() -> None:
        sidecar.windows.require_saved(workdir.folder, [workdir.folder / path for path in draft.paths])

    def apply() -> AppliedEdit:
        decision, diff = draft.judge(), draft.diff()
        with timeline.opened() as ledger:
            return AppliedEdit(draft.paths, diff, draft.apply(ledger, chat.id).id, decision)

    def apply_later() -> AppliedEdit:
        with sidecar.jobs.writing(workdir.folder):
            require_saved()
            return apply()

    with sidecar.jobs.writing(workdir.folder):
        fill(draft)
        if not draft.paths:
            return None
        require_saved()
        _refuse_if_stale(timeline, workdir, chat, draft)
        request = draft.request()
        if request is None:
            return apply()
        draft.judge()  # the human isn't asked about an edit that the guard denies
    return NeedsApproval("edit", request, apply_later)


def _refuse_if_stale(timeline: Timeline, workdir: Workdir, chat: Chat, draft: Draft) -> None:
    for path, content in draft.discarded.items():
        with timeline.opened() as ledger:
            author = stale_reads.changed_by(ledger, chat, workdir.folder / path, content)
        if author:
            raise UserError(stale_reads.refusal(path, author, chat, "read_file"))
