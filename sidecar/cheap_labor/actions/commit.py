"""Committing for a chat: choose the files, judge, ask if need be, commit.

edits/commit.py has the reasons for which a commit is refused.
"""

from collections.abc import Sequence

from cheap_labor.actions.approval import NeedsApproval
from cheap_labor.edits import commit as commits
from cheap_labor.edits import commit_question
from cheap_labor.edits.commit import MadeCommit
from cheap_labor.project.workdir import Workdir
from cheap_labor.state import SidecarState


def commit(
    sidecar: SidecarState, workdir: Workdir, chat_id: str, message: str, files: Sequence[str] | None
) -> MadeCommit | NeedsApproval[MadeCommit]:
    with sidecar.jobs.writing(workdir.folder):
        prepared = commits.prepare(sidecar.timelines.of(workdir.folder), workdir, chat_id, message, files)

    def perform() -> MadeCommit:
        with sidecar.jobs.writing(workdir.folder):
            return commits.perform(workdir, prepared)

    if sidecar.gate.needs_answer(prepared.request):
        return NeedsApproval("commit", commit_question.described(workdir.project, prepared), perform)
    return perform()
