"""The plan files in `.codex-bridge/`: reading them, and writing them."""

from dataclasses import dataclass, field
from pathlib import Path

from cheap_labor.base import bridge_folder, files
from cheap_labor.base.bridge_folder import PLAN_FILES, PlanFile
from cheap_labor.base.errors import UserError
from cheap_labor.chats import registry
from cheap_labor.chats.chat import Chat
from cheap_labor.files import text
from cheap_labor.plans.task_list import Task, TaskStatus, parse_tasks, with_status
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.mask import MASK, redact

LARGEST = 200_000


@dataclass
class ChatsPlan:
    """The plan `files` that a chat has written or read as they stand. `unknown` are the others."""

    files: dict[PlanFile, str] = field(default_factory=dict)
    unknown: list[PlanFile] = field(default_factory=list)


def read(folder: Path, name: PlanFile) -> str | None:
    """Unmasked, and exactly as stored. None if there is no such file."""
    path = bridge_folder.locate(folder, name)
    shown = f"{bridge_folder.NAME}/{name}"
    return text.decoded(files.read_regular(path, 4 * LARGEST, shown), shown) if path.exists() else None


def checked(folder: Path, name: PlanFile, content: str) -> bytes:
    """What to store for a plan file that a model wrote."""
    if len(content) > LARGEST or "\0" in content:
        raise UserError(f"A plan file is plain text of at most {LARGEST:,} characters. Shorten it.")
    if MASK in content:
        content = _unmasked(content, read(folder, name) or "")
    return content.encode(errors="replace")


def read_for(chat: Chat, folder: Path, name: PlanFile) -> str | None:
    """Like `read`, and the plan becomes this chat's to hand to Codex."""
    content = read(folder, name)
    if content is not None:
        note_known(chat, folder, name, text.encoded(content))
    return content


def note_known(chat: Chat, folder: Path, name: PlanFile, content: bytes) -> None:
    chat.note_read(bridge_folder.locate(folder, name), content)
    registry.save(chat)


def is_known(chat: Chat, folder: Path, name: PlanFile, content: str) -> bool:
    return chat.has_read(bridge_folder.locate(folder, name), text.encoded(content))


def known_to(chat: Chat, folder: Path) -> ChatsPlan:
    plan = ChatsPlan()
    for name in PLAN_FILES:
        content = read(folder, name)
        if content and is_known(chat, folder, name, content):
            plan.files[name] = content
        elif content:
            plan.unknown.append(name)
    return plan


def tasks(folder: Path) -> list[Task]:
    return parse_tasks(read(folder, "TASKS.md") or "")


def update_task(
    workdir: Workdir, chat: Chat, wanted: str, status: TaskStatus, note: str | None
) -> tuple[Task, list[Task]]:
    """Returns the task as it now stands, and all of them."""
    content = read(workdir.folder, "TASKS.md")
    if content is None:
        raise UserError("There is no TASKS.md yet. Write it with plan_write, a `- [ ] task` on each line.")
    was_known = is_known(chat, workdir.folder, "TASKS.md", content)
    content, line = with_status(content, wanted, status, note)
    files.write_atomically(bridge_folder.prepare(workdir.folder, "TASKS.md"), text.encoded(content))
    if was_known:
        note_known(chat, workdir.folder, "TASKS.md", text.encoded(content))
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
