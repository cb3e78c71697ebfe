"""The plan files in `.codex-bridge/`, and the tasks in TASKS.md."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cheap_labor.base import bridge_folder, files
from cheap_labor.base.bridge_folder import PlanFile
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import listed
from cheap_labor.files import text
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.mask import MASK, redact
from cheap_labor.timeline import checkpoints

TaskStatus = Literal["todo", "in-progress", "done", "blocked"]

LARGEST = 200_000

_MARKERS: dict[TaskStatus, str] = {"todo": " ", "in-progress": "~", "done": "x", "blocked": "!"}
_STATUSES: dict[str, TaskStatus] = {marker: status for status, marker in _MARKERS.items()}
_NOTE = " — "
_ITEM = re.compile(
    r"(?P<lead>\ufeff?\s*(?P<bullet>(?:[-*+•]|\d+[.)])\s+)?)(?:\[(?P<marker>[\s~xX!]?)\](?!\()\s*)?(?P<rest>\S.*?)(?P<end>\s*)",
    re.DOTALL,
)
_BEFORE_NOTE = re.compile(r"\s—\s")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_PATH_LIKE = re.compile(r"[\w@.\[(+$-][\w@./\[\]()+$-]*")


@dataclass(frozen=True)
class Task:
    """`line` counts from 0."""

    line: int
    text: str
    status: TaskStatus
    note: str = ""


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


def parse_tasks(content: str) -> list[Task]:
    """The lines with a marker. In a file that has none, the list items."""
    marked: list[Task] = []
    bare: list[Task] = []
    in_code = False
    for number, line in enumerate(_LINE.findall(content)):
        in_code ^= bool(_FENCE.match(line))
        item = None if in_code else _ITEM.fullmatch(line)
        if item and (item["bullet"] or item["marker"] is not None):
            title, *notes = _BEFORE_NOTE.split(item["rest"], 1)
            task = Task(number, title, _STATUSES.get((item["marker"] or "").lower(), "todo"), *notes)
            (bare if item["marker"] is None else marked).append(task)
    return marked or bare


def update_task(
    workdir: Workdir, wanted: str, status: TaskStatus, note: str | None
) -> tuple[Task, list[Task]]:
    """Returns the task as it now stands, and all of them."""
    content = read(workdir.folder, "TASKS.md")
    if content is None:
        raise UserError("There is no TASKS.md yet. Write it with plan_write, a `- [ ] task` on each line.")
    before = parse_tasks(content)
    task = _matching(before, wanted)
    lines = _LINE.findall(content)
    for each in before:
        item = _ITEM.fullmatch(lines[each.line])
        assert item
        # A plain list gets all its markers at once, or its other items would stop being tasks.
        if each is task or item["marker"] is None:
            remark = _NOTE + " ".join(note.split()) if note and each is task else ""
            words = item["rest"].removesuffix(remark) + remark
            lines[each.line] = (
                f"{item['lead']}[{_MARKERS[status if each is task else 'todo']}] {words}{item['end']}"
            )
    files.write_atomically(bridge_folder.prepare(workdir.folder, "TASKS.md"), text.encoded("".join(lines)))
    workdir.project.changed.emit()
    now = parse_tasks("".join(lines))
    return next(each for each in now if each.line == task.line), now


def named_files(workdir: Workdir, content: str) -> list[str]:
    """The existing files that a plan names, as paths from the folder."""
    content = content.replace(f"{workdir.folder}/", "")
    words = [*re.findall(r"`([^`\n]+)`", content), *_PATH_LIKE.findall(content)]
    spellings = (each for word in words for each in (word, word.strip("()[]").rstrip(".,)")))
    names = dict.fromkeys(each.removeprefix("./") for each in spellings)
    tracked = {key.removeprefix(workdir.prefix) for key in workdir.keys_below(workdir.project.tracked())}
    by_file_name: dict[str, list[str]] = {}
    for path in tracked:
        by_file_name.setdefault(path.rpartition("/")[2], []).append(path)
    found = [name for name in names if name in tracked]
    # A bare file name counts where only one file has it.
    alike = (by_file_name.get(name, []) for name in names if "." in name)
    return list(dict.fromkeys(found + [paths[0] for paths in alike if len(paths) == 1]))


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


def _matching(all_tasks: list[Task], wanted: str) -> Task:
    """On masked text, as the model sees it."""
    quoted = _ITEM.fullmatch(wanted)
    needle = _folded(quoted["rest"] if quoted else wanted)
    part = re.compile(rf"(?<!\d(?=\d)){re.escape(needle)}(?!(?<=\d)\d)")  # "step 1" isn't in "step 10"
    titles = {task: _folded(redact(task.text)) for task in all_tasks}
    wholes = {task: _folded(redact(f"{task.text}{_NOTE}{task.note}")) for task in all_tasks}
    found = [task for task in all_tasks if needle in (titles[task], wholes[task])]
    found = found or [task for task in all_tasks if needle and part.search(wholes[task])]
    if len(found) == 1:
        return found[0]
    names = listed([f'"{task.text}"' for task in found or all_tasks], 20)
    if found:
        raise UserError(f'"{wanted}" matches {len(found)} tasks: {names}. Quote one in full.')
    raise UserError(f'No task matches "{wanted}". The tasks are: {names or "none"}.')


def _folded(words: str) -> str:
    return " ".join(text.legible(words).casefold().split())
