"""Commands on the timeline's steps: name one, compare with one, go back to one."""

from pathlib import Path

from cheap_labor.actions.checkpoint import take_checkpoint
from cheap_labor.actions.rollback import RollbackAction
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count
from cheap_labor.lsp import documents
from cheap_labor.lsp.commands import unsaved
from cheap_labor.lsp.commands.call import CommandCall
from cheap_labor.lsp.documents import VersionUris
from cheap_labor.lsp.views.rows import clock
from cheap_labor.project.workdir import Workdir
from cheap_labor.timeline import compare, listing, own_work
from cheap_labor.timeline.steps import HUMAN, Step, author_name
from cheap_labor.timeline.versions import PathChange, by_path

_MOST_LISTED = 12


def take(call: CommandCall) -> None:
    """Of the whole project, even if VS Code hands over a focused row that is about a part of it."""
    workdir = Workdir(call.folder.root, call.project)
    note = call.dialogs.text("Take a checkpoint", "What is it for?", ["Taken in the editor"])
    with call.dialogs.progress("Taking a checkpoint"):
        take_checkpoint(call.sidecar, workdir, HUMAN, note)


def show_since(call: CommandCall) -> None:
    step = _step(call)
    timeline = call.sidecar.timelines.of(step.folder)
    with call.dialogs.progress("Comparing with the checkpoint"), timeline.opened() as ledger:
        ledger.catch_up(step.folder)
        changes = compare.since(ledger, step, call.folder.root)
    diffs = []
    for path, then, now in _shown(call, changes):
        uri = _uri(call, path)
        diffs.append(VersionUris(uri, documents.of_version(uri, step.folder, then), uri if now else None))
    call.dialogs.show_changes(f"Since checkpoint {clock(step.created)}", diffs)


def open_job_change(call: CommandCall) -> None:
    job = call.sidecar.jobs.find(call.target.id)
    details = job.record.data
    step = listing.find(job.folder, details.checkpoint, HUMAN)
    with call.sidecar.timelines.of(job.folder).opened() as ledger:
        if details.outcome_tree:
            changes = compare.of_old_job(ledger, step, details.outcome_tree, details.changed)
        else:
            if job.record.is_active:
                ledger.catch_up(job.folder)
            changes = own_work.of_job(ledger, job.id, step)
    diffs = []
    for path, history in by_path(_shown(call, changes)).items():
        uri = _uri(call, path)
        versions = history[0].before, history[-1].after
        diffs.append(VersionUris(uri, *(documents.of_version(uri, job.folder, each) for each in versions)))
    call.dialogs.show_changes(f"Job {job.id}, begun at {clock(step.created)}", diffs)


def restore(call: CommandCall) -> None:
    _roll_back(call, _step(call), only_author=None)


def undo_chat(call: CommandCall) -> None:
    step = _step(call)
    if not step.is_assistants:
        raise UserError("That step isn't a chat's. Choose one of the chat's steps, or restore everything.")
    _roll_back(call, step, only_author=step.author)


def _roll_back(call: CommandCall, step: Step, only_author: str | None) -> None:
    workdir = call.sidecar.workdir(compare.narrower(step.folder, call.folder.root))
    action = RollbackAction(call.sidecar, workdir, step, HUMAN, only_author)
    with call.dialogs.progress("Comparing with the checkpoint"):
        shown = action.preview()
    if unsaved.save_first(call, shown.files):
        shown = action.preview()
    if not shown.changes:
        return call.dialogs.say(f"Nothing differs from that checkpoint. {shown.describe()}")
    files, when = count(len(shown.changes), "file"), clock(step.created)
    question = f"Put {files} back as at {when}?"
    if only_author:
        question = f"Undo what {author_name(only_author, HUMAN)} did to {files} since {when}?"
    call.dialogs.confirm(question, f"{shown.describe(_MOST_LISTED)}\n\nThis can be undone.", "Restore")
    with call.dialogs.progress("Restoring the checkpoint"):
        action.perform(shown)
    return call.dialogs.say(f"Restored {files}. To undo that, restore the newest step.")


def _step(call: CommandCall) -> Step:
    return listing.find(call.workdir.folder, call.target.id, HUMAN)


def _shown(call: CommandCall, changes: list[PathChange]) -> list[PathChange]:
    inside = (each for each in changes if Path(each.path).is_relative_to(call.folder.root))
    return [each for each in inside if not each.is_repository]


def _uri(call: CommandCall, path: str) -> str:
    return call.folder.uri(Path(path).relative_to(call.folder.root).as_posix())
