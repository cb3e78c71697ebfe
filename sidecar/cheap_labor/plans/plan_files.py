"""The plan files in `.codex-bridge/`: reading them, and writing them."""

from pathlib import Path

from cheap_labor.base import bridge_folder, files
from cheap_labor.base.bridge_folder import PlanFile
from cheap_labor.base.errors import UserError
from cheap_labor.files import text
from cheap_labor.plans.task_list import Task, TaskStatus, parse_tasks, with_status
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.mask import MASK, redact
from cheap_labor.timeline import checkpoints

LARGEST = 200_000


def read(folder: Path, name: PlanFile) -> str | None:
    """Unmasked, and exactly as stored. None if there is no such file."""
    path = bridge_folder.locate(folder, name)
    shown = f"{bridge_folder.NAME}/{name}"
    return text.decoded(files.read_regular(path, 4 * LARGEST, shown), shown) if path.exists() else None


def write(workdir: Workdir, name: PlanFile, content: str) -> str | None:
    """Returns the id of the backup that holds the file's old text, if it had any."""
    if len(content) > LARGEST or "\0" in content:
        raise UserError(f"A plan file is plain text of at most {LARGEST:,} characters. Shorten it.")
    if MASK in content:
        content = _unmasked(content, read(workdir.folder, name) or "")
    backup = None
    if bridge_folder.locate(workdir.folder, name).exists():
        backup = checkpoints.back_up(workdir, [f"{bridge_folder.NAME}/{name}"], f"before rewriting {name}").id
    bridge_folder.write(workdir.folder, name, content)
    workdir.project.changed.emit()
    return backup


def tasks(folder: Path) -> list[Task]:
    return parse_tasks(read(folder, "TASKS.md") or "")


def update_task(
    workdir: Workdir, wanted: str, status: TaskStatus, note: str | None
) -> tuple[Task, list[Task]]:
    """Returns the task as it now stands, and all of them."""
    content = read(workdir.folder, "TASKS.md")
    if content is None:
        raise UserError("There is no TASKS.md yet. Write it with plan_write, a `- [ ] task` on each line.")
    content, line = with_status(content, wanted, status, note)
    files.write_atomically(bridge_folder.prepare(workdir.folder, "TASKS.md"), text.encoded(content))
    workdir.project.changed.emit()
    now = parse_tasks(content)
    return next(task for task in now if task.line == line), now


def _unmasked(content: str, earlier: str) -> str:
    """Puts back the lines that the model was shown masked and has left alone."""
    shown = text.legible(redact(earlier)).splitlines()
    originals: dict[str, list[str]] = {}
    for masked, real in zip(shown, earlier.splitlines(), strict=False):
        originals.setdefault(masked, []).append(real)
    lines = content.split("\n")
    for number, line in enumerate(lines):
        if MASK in line:
            if not originals.get(line):
                raise UserError(
                    f"Line {number + 1} holds {MASK}, a value that you can't see. Reword that line."
                )
            lines[number] = originals[line].pop(0)
    result = "\n".join(lines)
    seen_again = text.legible(redact(result)).split("\n")
    if any(
        MASK in line and line != again for line, again in zip(content.split("\n"), seen_again, strict=True)
    ):
        raise UserError("That would unmask a secret in the plan. Keep the lines around it, or leave it out.")
    return result
