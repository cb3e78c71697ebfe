"""Commands on checkpoints: take one, compare with one, restore one."""

from cheap_labor.actions import rollback
from cheap_labor.base.phrases import count
from cheap_labor.lsp import documents
from cheap_labor.lsp.commands.call import CommandCall
from cheap_labor.lsp.documents import VersionUris
from cheap_labor.lsp.views.rows import clock
from cheap_labor.project.workdir import Workdir
from cheap_labor.timeline import checkpoints, compare
from cheap_labor.timeline.checkpoints import Checkpoint

_MOST_LISTED = 12


def take(call: CommandCall) -> None:
    """Of the whole project, even if VS Code hands over a focused row that is about a part of it."""
    workdir = Workdir(call.folder.root, call.project)
    note = call.dialogs.text("Take a checkpoint", "What is it for?", ["Taken in the editor"])
    with call.dialogs.progress("Taking a checkpoint"):
        checkpoints.take(workdir, note, "named")


def show_since(call: CommandCall) -> None:
    _show_since(call, call.workdir, call.target.id, "Since checkpoint")


def open_job_change(call: CommandCall) -> None:
    """A job that is still going, or was lost, has no outcome. It is compared with the present."""
    job = call.sidecar.jobs.find(call.target.id)
    workdir, data = call.sidecar.workdir(job.folder), job.record.data
    if outcome := data.outcome_tree:
        checkpoint = checkpoints.find(workdir.folder, data.checkpoint)
        diffs = _between(call, workdir, checkpoint, outcome, data.changed)
        call.dialogs.show_changes(f"Job {job.id}, begun at {clock(checkpoint.created)}", diffs)
    else:
        _show_since(call, workdir, data.checkpoint, f"Since job {job.id} began at")


def restore(call: CommandCall) -> None:
    workdir = call.workdir
    checkpoint = checkpoints.find(workdir.folder, call.target.id)
    with call.dialogs.progress("Comparing with the checkpoint"):
        shown = rollback.preview(workdir, checkpoint.id, by_human=True)
    if not shown.steps:
        return call.dialogs.say(f"Nothing differs from that checkpoint. {shown.describe()}")
    call.dialogs.confirm(
        f"Put {count(len(shown.steps), 'file')} back as at {clock(checkpoint.created)}?",
        f"{shown.describe(_MOST_LISTED)}\n\nThe present state is saved as a checkpoint first.",
        "Restore",
    )
    with call.dialogs.progress("Restoring the checkpoint"):
        rollback.for_human(call.sidecar, workdir, checkpoint.id, confirmed=shown)
    restored = count(len(shown.steps), "file")
    return call.dialogs.say(f"Restored {restored}. To undo that, restore the newest checkpoint.")


def _between(
    call: CommandCall, workdir: Workdir, start: Checkpoint, tree: str, paths: list[str]
) -> list[VersionUris]:
    statuses = compare.differences(workdir.folder, start.snapshot.tree, tree)
    diffs = []
    for path in sorted(statuses.keys() & paths):
        uri, status = call.folder.uri(workdir.prefix + path), statuses[path]
        before = None if status == "A" else documents.at_checkpoint(uri, workdir.folder, start.id, path)
        after = None if status == "D" else documents.in_tree(uri, workdir.folder, tree, path)
        diffs.append(VersionUris(uri, before, after))
    return diffs


def _show_since(call: CommandCall, workdir: Workdir, checkpoint_id: str | None, title: str) -> None:
    checkpoint = checkpoints.find(workdir.folder, checkpoint_id)
    with call.dialogs.progress("Comparing with the checkpoint"):
        steps = rollback.preview(workdir, checkpoint.id, by_human=True).steps
    diffs = []
    for step in steps:
        uri = call.folder.uri(workdir.prefix + step.path)
        before = step.blob and documents.at_checkpoint(uri, workdir.folder, checkpoint.id, step.path)
        diffs.append(VersionUris(uri, before, step.replaces and uri))
    call.dialogs.show_changes(f"{title} {clock(checkpoint.created)}", diffs)
