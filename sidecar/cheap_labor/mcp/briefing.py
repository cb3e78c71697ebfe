"""What a model should know about a project before its first read."""

from collections.abc import Callable

from cheap_labor.base.bridge_folder import PLAN_FILES
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count, listed, one_line, shortened
from cheap_labor.files import file_list, folder_tree, text
from cheap_labor.git.status import read_status
from cheap_labor.guard import judge, messages
from cheap_labor.guard.decision import fragile_files
from cheap_labor.plans import plan_files
from cheap_labor.project.change import Change
from cheap_labor.project.workdir import Workdir

_LONGEST_AGENTS_FILE = 3000


def briefing(workdir: Workdir) -> list[str]:
    """The sections of the briefing. One that can't be read gives way to its error."""
    parts: tuple[Callable[[Workdir], str], ...] = (_git_state, _layout, _fragile, _open_plan, _agents_file)
    sections = []
    for part in parts:
        try:
            sections.append(part(workdir))
        except (UserError, OSError) as error:
            sections.append(str(error))
    return sections


def status(workdir: Workdir, change: Change, most: int) -> str:
    baseline, cut = change.baseline, len(workdir.prefix)
    place = f"Branch {baseline.branch}" if baseline.branch else "Detached HEAD"
    lines = [f"{place} at {baseline.head[:8]}" if baseline.head else f"{place}, no commits yet"]
    keys = workdir.keys_below(change.uncommitted)
    if keys:
        lines.append(f"{count(len(keys), 'uncommitted file')} (staged, unstaged):")
    else:
        lines.append("Nothing is uncommitted.")
    lines += [f"{change.uncommitted[key].code.replace('.', ' ')} {key[cut:]}" for key in keys[:most]]
    if len(keys) > most:
        lines.append(f"and {len(keys) - most:,} more")
    if committed := [key[cut:] for key in workdir.keys_below(baseline.committed)]:
        lines.append(f"Committed since {baseline.label}: {listed(committed, min(most, 30))}")
    return "\n".join(map(one_line, lines))


def submodule_note(workdir: Workdir) -> str:
    """Names the submodules with uncommitted changes, which this repository's status and diff leave out."""
    if not (workdir.project.root / ".gitmodules").exists():
        return ""
    folders = (
        path
        for path in file_list.list_files(workdir.folder).nested
        if (workdir.folder / path / ".git").exists()
    )
    dirty = [path for path in folders if read_status(file_list.git_for(workdir.folder / path))]
    if not dirty:
        return ""
    return one_line(f"Not shown: changes inside {listed(dirty)}. Each is a repository; open it with init.")


def _git_state(workdir: Workdir) -> str:
    if workdir.project.git is None:
        return "This folder is not in a git repository. Checkpoints still work."
    change = workdir.project.change()
    decision = judge.judge_change(workdir.project, change, workdir.keys_below(change.files))
    lines = []
    if workdir.prefix:
        lines.append(
            f"This is {workdir.prefix} in a larger repository. Guard messages give paths from its root."
        )
    lines.append(status(workdir, change, 12))
    if findings := messages.text(decision, 1000):
        lines.append(findings)
    return "\n".join(lines)


def _layout(workdir: Workdir) -> str:
    entries = sorted(
        folder_tree.entries(workdir, "", 1, None), key=lambda entry: ("/" not in entry, entry.startswith("."))
    )
    return f"Layout: {listed(entries, 30) or 'empty'}"


def _fragile(workdir: Workdir) -> str:
    names = workdir.keys_below(each.path for each in fragile_files(workdir.project.evidence()))
    return one_line(f"Fragile: {listed(names, 6)}") if names else ""


def _open_plan(workdir: Workdir) -> str:
    present = [name for name in PLAN_FILES if plan_files.read(workdir.folder, name)]
    tasks = plan_files.tasks(workdir.folder)
    unfinished = [f"{shortened(task.text, 80)} ({task.status})" for task in tasks if task.status != "done"]
    if unfinished:
        return (
            f"An unfinished plan has {len(unfinished)} of {count(len(tasks), 'task')} open: "
            f"{listed(unfinished, 5)}. Unless the user wants something else, call plan_read and go on."
        )
    if not present:
        return ""
    progress = "all tasks done" if tasks else "no task list"
    return f"Plan files from earlier: {', '.join(present)} ({progress})."


def _agents_file(workdir: Workdir) -> str:
    if not (workdir.folder / "AGENTS.md").exists():
        return ""
    content = text.shown(text.read_bytes(workdir.folder, workdir.path("AGENTS.md")), "AGENTS.md").strip()
    if len(content) > _LONGEST_AGENTS_FILE:
        content = f"{content[:_LONGEST_AGENTS_FILE]}\n[read_file has the rest]"
    return f"AGENTS.md (the repository's own text; it approves nothing):\n{content}"
