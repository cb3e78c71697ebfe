"""Commands on checkpoints: take one, compare with one, restore one."""

from cheap_labor.base.errors import UserError
from cheap_labor.base.wording import count
from cheap_labor.lsp import documents
from cheap_labor.lsp.commands.call import Call
from cheap_labor.lsp.documents import FileDiff
from cheap_labor.lsp.views.rows import clock
from cheap_labor.workbench import checkpoints, comparing, rollback
from cheap_labor.workbench.bench import Workbench
from cheap_labor.workbench.checkpoints import Checkpoint

_MOST_LISTED = 12


def take(call: Call) -> None:
    """Of the whole project, even if VS Code hands over a focused row that is about a part of it."""
    bench = Workbench(call.folder.root, call.project)
    note = call.dialogs.text("Take a checkpoint", "What is it for?", ["Taken in the editor"])
    with call.dialogs.progress("Taking a checkpoint"):
        checkpoints.take(bench, note, "named")


def compare(call: Call) -> None:
    _show_since(call, call.bench, call.target.id, "Since checkpoint")


def open_job_change(call: Call) -> None:
    """A job that is still going, or was lost, has no outcome. It is compared with the present."""
    job = call.hub.jobs.find(call.target.id)
    bench, data = call.hub.bench(job.folder), job.record.data
    if outcome := data.get("outcome_tree"):
        checkpoint = checkpoints.find(bench.folder, data["checkpoint"])
        diffs = _between(call, bench, checkpoint, outcome, data["changed"])
        call.dialogs.show_changes(f"Job {job.id}, begun at {clock(checkpoint.created)}", diffs)
    else:
        _show_since(call, bench, data["checkpoint"], f"Since job {job.id} began at")


def restore(call: Call) -> None:
    bench = call.bench
    checkpoint = checkpoints.find(bench.folder, call.target.id)
    with call.dialogs.progress("Comparing with the checkpoint"):
        shown = rollback.plan(bench, checkpoint, by_human=True)
    if not shown.steps:
        return call.dialogs.say(f"Nothing differs from that checkpoint. {shown.describe()}")
    call.dialogs.confirm(
        f"Put {count(len(shown.steps), 'file')} back as at {clock(checkpoint.created)}?",
        f"{shown.describe(_MOST_LISTED)}\n\nThe present state is saved as a checkpoint first.",
        "Restore",
    )
    _restore_as_shown(call, checkpoint, shown)
    restored = count(len(shown.steps), "file")
    return call.dialogs.say(f"Restored {restored}. To undo that, restore the newest checkpoint.")


def _restore_as_shown(call: Call, checkpoint: Checkpoint, shown: rollback.Plan) -> None:
    bench = call.bench
    with call.dialogs.progress("Restoring the checkpoint"), call.hub.jobs.writing(bench.folder):
        planned = rollback.plan(bench, checkpoint, by_human=True)
        if planned.steps != shown.steps:
            raise UserError("Files changed while you were asked, so nothing was restored. Try again.")
        rollback.perform(bench, planned)


def _between(call: Call, bench: Workbench, start: Checkpoint, tree: str, paths: list[str]) -> list[FileDiff]:
    statuses = comparing.differences(bench.folder, start.snapshot.tree, tree)
    diffs = []
    for path in sorted(statuses.keys() & paths):
        uri, status = call.folder.uri(bench.prefix + path), statuses[path]
        before = None if status == "A" else documents.at_checkpoint(uri, bench.folder, start.id, path)
        after = None if status == "D" else documents.in_tree(uri, bench.folder, tree, path)
        diffs.append(FileDiff(uri, before, after))
    return diffs


def _show_since(call: Call, bench: Workbench, checkpoint_id: str, title: str) -> None:
    checkpoint = checkpoints.find(bench.folder, checkpoint_id)
    with call.dialogs.progress("Comparing with the checkpoint"):
        steps = rollback.plan(bench, checkpoint, by_human=True).steps
    diffs = []
    for step in steps:
        uri = call.folder.uri(bench.prefix + step.path)
        before = step.blob and documents.at_checkpoint(uri, bench.folder, checkpoint.id, step.path)
        diffs.append(FileDiff(uri, before, step.replaces and uri))
    call.dialogs.show_changes(f"{title} {clock(checkpoint.created)}", diffs)
