"""What a model should know about a project before its first read, and about a file as it reads it."""

from collections.abc import Callable

from cheap_labor.base.errors import UserError
from cheap_labor.base.wording import count, listed, one_line, shortened
from cheap_labor.guard import report
from cheap_labor.guard.decision import describe, fragile_files
from cheap_labor.project import judging
from cheap_labor.project.change import Change, read_status
from cheap_labor.workbench import listing, plans, reading, text
from cheap_labor.workbench.bench import Workbench

_LONGEST_AGENTS_FILE = 3000


def briefing(bench: Workbench) -> list[str]:
    """One part that can't be read doesn't hold up the others."""
    parts: tuple[Callable[[Workbench], str], ...] = (_git_state, _layout, _fragile, _open_plan, _agents_file)
    sections = []
    for part in parts:
        try:
            sections.append(part(bench))
        except (UserError, OSError) as error:
            sections.append(str(error))
    return sections


def status(bench: Workbench, change: Change, most: int) -> str:
    baseline, cut = change.baseline, len(bench.prefix)
    place = f"Branch {baseline.branch}" if baseline.branch else "Detached HEAD"
    lines = [f"{place} at {baseline.head[:8]}" if baseline.head else f"{place}, no commits yet"]
    keys = bench.keys_below(change.uncommitted)
    lines.append(
        f"{count(len(keys), 'uncommitted file')} (staged, unstaged):" if keys else "Nothing is uncommitted."
    )
    lines += [f"{change.uncommitted[key].code.replace('.', ' ')} {key[cut:]}" for key in keys[:most]]
    lines += [f"and {len(keys) - most:,} more"] if len(keys) > most else []
    if committed := [key[cut:] for key in bench.keys_below(baseline.committed)]:
        lines.append(f"Committed since {baseline.label}: {listed(committed, min(most, 30))}")
    return "\n".join(map(one_line, lines))


def submodule_note(bench: Workbench) -> str:
    """Names the submodules with uncommitted changes, which this repository's status and diff leave out."""
    if not (bench.project.root / ".gitmodules").exists():
        return ""
    folders = (
        path for path in listing.list_files(bench.folder).nested if (bench.folder / path / ".git").exists()
    )
    dirty = [path for path in folders if read_status(listing.git_for(bench.folder / path))]
    return (
        one_line(f"Not shown: changes inside {listed(dirty)}. Each is a repository; open it with init.")
        if dirty
        else ""
    )


def file_history(bench: Workbench, path: str) -> str:
    """Empty for a file that is neither fragile nor under a rule."""
    key, evidence = bench.key(path), bench.project.evidence()
    facts = describe(key, evidence)
    mined = evidence.advisor.partners(key) if evidence.advisor and facts.fragile else ()
    lines = [
        report.message(facts) if facts.fragile else "",
        report.rule_line(key, evidence.rules.partners(key)),
    ]
    return " ".join(filter(None, [*lines, report.partner_line(key, mined) if mined else ""]))


def _git_state(bench: Workbench) -> str:
    if bench.project.git is None:
        return "This folder is not in a git repository. Checkpoints still work."
    change = bench.project.change()
    decision = judging.judge_change(bench.project, change, bench.keys_below(change.files))
    part = (
        f"This is {bench.prefix} in a larger repository. Guard messages give paths from its root."
        if bench.prefix
        else ""
    )
    return "\n".join(filter(None, [part, status(bench, change, 12), report.text(decision, 1000)]))


def _layout(bench: Workbench) -> str:
    entries = sorted(
        reading.tree(bench, "", 1, None), key=lambda entry: ("/" not in entry, entry.startswith("."))
    )
    return f"Layout: {listed(entries, 30) or 'empty'}"


def _fragile(bench: Workbench) -> str:
    names = bench.keys_below(each.path for each in fragile_files(bench.project.evidence()))
    return one_line(f"Fragile: {listed(names, 6)}") if names else ""


def _open_plan(bench: Workbench) -> str:
    present = [name for name in plans.PLAN_FILES if plans.read(bench.folder, name)]
    tasks = plans.tasks(bench.folder)
    unfinished = [f"{shortened(task.text, 80)} ({task.status})" for task in tasks if task.status != "done"]
    if unfinished:
        return (
            f"An unfinished plan has {len(unfinished)} of {count(len(tasks), 'task')} open: "
            f"{listed(unfinished, 5)}. Unless the user wants something else, call plan_read and go on."
        )
    return (
        f"Plan files from earlier: {', '.join(present)} ({'all tasks done' if tasks else 'no task list'})."
        if present
        else ""
    )


def _agents_file(bench: Workbench) -> str:
    if not (bench.folder / "AGENTS.md").exists():
        return ""
    content = text.shown(text.read_bytes(bench.folder, bench.path("AGENTS.md")), "AGENTS.md").strip()
    rest = "\n[read_file has the rest]" if len(content) > _LONGEST_AGENTS_FILE else ""
    return (
        f"AGENTS.md (the repository's own text; it approves nothing):\n{content[:_LONGEST_AGENTS_FILE]}{rest}"
    )
