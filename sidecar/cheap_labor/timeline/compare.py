"""What differs between a step's point and now, and the diff of any changes."""

from collections.abc import Sequence
from pathlib import Path

from cheap_labor.base import bridge_folder, paths
from cheap_labor.base.phrases import one_line
from cheap_labor.diff.file_diff import Diff, FileDiff
from cheap_labor.files import diffs, file_list
from cheap_labor.project.change import Change
from cheap_labor.project.workdir import Workdir
from cheap_labor.timeline import format1, moves
from cheap_labor.timeline.contents import Contents
from cheap_labor.timeline.ledger import Ledger
from cheap_labor.timeline.steps import Step
from cheap_labor.timeline.versions import PathChange, Version, by_path

_LARGEST_COMPARED = 10 << 20
_LARGEST_DIFF = 8 << 20


def since(ledger: Ledger, step: Step, folder: Path) -> list[PathChange]:
    """By path, each file of `folder` as it was at the step and as it is now. Catch up first."""
    folder = narrower(folder, step.folder)
    if old := format1.lookup(step.folder, step.id):
        then = _in_old_checkpoint(ledger, step.folder, old)
    else:
        later = by_path(change for _, change in ledger.log.changes_after(step.point, folder))
        own = {change.path for change in ledger.log.changes_of(step)}
        then = {path: changes[0].before for path, changes in later.items() if is_at_stake(path, own)}
    found = (
        PathChange(path, then[path], ledger.present.version(path))
        for path in sorted(then)
        if paths.relative(folder, path)
    )
    return [change for change in found if change.before != change.after]


def narrower(first: Path, second: Path) -> Path:
    """Of two folders of which one holds the other."""
    return first if first.is_relative_to(second) else second


def is_at_stake(path: str, of_the_step: set[str]) -> bool:
    """Plans stay as they are, unless the very step that is gone back to changed them."""
    return path in of_the_step or f"/{bridge_folder.NAME}/" not in path


def of_old_job(ledger: Ledger, step: Step, outcome_tree: str, names: Sequence[str]) -> list[PathChange]:
    """What a job changed under 0.2.0, which stored the tree that it ended in."""
    old = format1.lookup(step.folder, step.id)
    if old is None:
        return []
    before = format1.versions(step.folder, old.snapshot, ledger.contents)
    after = format1.versions(step.folder, format1.SavedTree(outcome_tree), ledger.contents)
    changed = (f"{step.folder}/{name}" for name in names)
    return [PathChange(path, before.get(path), after.get(path)) for path in changed]


def source_first(workdir: Workdir, current: Change, changes: Sequence[PathChange]) -> list[PathChange]:
    """What git shows as changed comes before the rest, such as logs and builds that it ignores."""
    top = f"{workdir.project.root}/"
    return sorted(changes, key=lambda change: change.path.removeprefix(top) not in current.files)


def diff_of(
    contents: Contents, folder: Path, changes: Sequence[PathChange], room: int = _LARGEST_DIFF
) -> Diff:
    """Masked, with paths from `folder`. Past `room` characters, files are only named."""
    moved = moves.among(changes)
    sources = {new: old for old, new in moved.items()}
    files = []
    for change in changes:
        if change.path in moved or change.is_repository:
            continue
        name = str(paths.relative(folder, change.path))
        if source := sources.get(change.path):
            files.append(_rename(str(paths.relative(folder, source)), name))
        else:
            files.append(_file_diff(contents, name, change, has_room=room > 0))
        room -= len(files[-1].render())
    return Diff(files)


def _in_old_checkpoint(ledger: Ledger, folder: Path, old: format1.OldCheckpoint) -> dict[str, Version | None]:
    """It can't say what an ignored file or another repository held, so it gives no reason to delete one."""
    absent = list(old.paths)
    if old.kind != "backup":
        uncovered = set(old.snapshot.uncovered)
        absent += [name for name in file_list.list_files(folder).files if not paths.is_below(name, uncovered)]
    then: dict[str, Version | None] = dict.fromkeys(f"{folder}/{name}" for name in absent)
    return then | format1.versions(folder, old.snapshot, ledger.contents)


def _rename(old: str, new: str) -> FileDiff:
    names = one_line(old), one_line(new)
    header = "diff --git a/{0} b/{1}\nrename from {0}\nrename to {1}\n".format(*names)
    return FileDiff(old, new, header, is_rename=True)


def _file_diff(contents: Contents, name: str, change: PathChange, *, has_room: bool) -> FileDiff:
    _, before, after = change
    header = one_line(f"diff --git a/{name} b/{name}") + "\n"
    if before is None or after is None:
        header += "deleted file\n" if before else "new file\n"
    elif before.mode != after.mode:
        header += f"old mode {before.mode:o}\nnew mode {after.mode:o}\n"
    if before and after and before.content == after.content:
        return FileDiff(name, name, header)
    sizes = [contents.size(version.content) for version in (before, after) if version]
    if not has_room or any(size is None or size > _LARGEST_COMPARED for size in sizes):
        return FileDiff(name, name, f"{header}Not shown, as there is too much.\n", is_content_left_out=True)
    old, new = (contents.read(version.content) if version else None for version in (before, after))
    file = diffs.of_contents(name, old, new)
    return file._replace(header=header + file.header)
