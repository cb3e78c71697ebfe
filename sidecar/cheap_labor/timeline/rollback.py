"""Puts files back as a checkpoint has them. Only the work tree changes, and the present is saved first."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from cheap_labor.base import bridge_folder, sensitive
from cheap_labor.base.bridge_folder import PLAN_FILES
from cheap_labor.base.case_folding import Spelling
from cheap_labor.base.errors import UserError
from cheap_labor.base.paths import is_below
from cheap_labor.base.phrases import count, listed, one_line
from cheap_labor.files import file_list, transaction
from cheap_labor.files.transaction import Write
from cheap_labor.git.commit import staged_paths
from cheap_labor.git.gateway import GitError
from cheap_labor.git.listings import differences, tree_files
from cheap_labor.project.workdir import Workdir
from cheap_labor.timeline import checkpoints, compare, trees
from cheap_labor.timeline.checkpoints import Checkpoint
from cheap_labor.timeline.trees import Snapshot


@dataclass(frozen=True)
class Step:
    """`blob` is None for a deletion, and `replaces` for a file that is gone now."""

    path: str
    blob: str | None
    mode: int
    replaces: str | None


@dataclass
class Plan:
    checkpoint: Checkpoint
    now: Snapshot
    steps: list[Step] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    head_moved: bool = False

    def describe(self, most: int = 40) -> str:
        verbs = [f"{'restore' if step.blob else 'delete'} {step.path}" for step in self.steps[:most]]
        more = [f"and {len(self.steps) - most:,} more"] if len(self.steps) > most else []
        return "\n".join(map(one_line, [*self.remarks, *verbs, *more]))


def plan(
    workdir: Workdir, checkpoint: Checkpoint, only: Sequence[str] = (), *, by_human: bool = False
) -> Plan:
    """`only` narrows it to some files or folders. A model's rollback leaves protected files alone."""
    with _reading(workdir.folder, checkpoint):
        now = compare.present(workdir.folder, checkpoint)
        differing = _steps(workdir.folder, now, checkpoint.snapshot)
    result, spelling = Plan(checkpoint, now), Spelling(workdir.folder)
    steps = [step for step in differing if not only or "" in only or is_below(spelling.of(step.path), only)]
    for path in only:
        if not os.path.lexists(workdir.folder / path) and not any(
            is_below(step.path, [path]) for step in steps
        ):
            raise UserError(f"{path} is neither here nor in checkpoint {checkpoint.id}. Check the path.")
    # The checkpoint can't say what these held, so it gives no reason to delete them.
    unknown = set(checkpoint.snapshot.uncovered).difference(checkpoint.paths)
    steps = [
        step
        for step in steps
        if step.blob or step.path in checkpoint.paths or not is_below(step.path, unknown)
    ]
    protected = [step.path for step in steps if not by_human and _is_protected(step.path)]
    going = {step.path for step in steps if step.blob is None}.difference(protected)
    blocked = [
        step.path
        for step in steps
        if _is_blocked(workdir.folder, replace(step, path=spelling.of(step.path)), now, going)
    ]
    skipped = {*protected, *blocked}
    result.steps = [step for step in steps if step.path not in skipped]
    left_alone = {
        "another repository": [path for path in now.nested if path not in checkpoint.snapshot.nested],
        "only the user may change it": protected,
        "something that can't be saved is in its place": blocked,
        "too large for a checkpoint": now.too_large,
    }
    result.remarks = [f"Left alone ({why}): {listed(paths)}" for why, paths in left_alone.items() if paths]
    _note_edits_beyond_reach(workdir, result)
    _note_git_state(workdir, result)
    return result


def perform(workdir: Workdir, planned: Plan) -> str:
    """Carries out a fresh plan, and says what happened. The caller holds the right to write."""
    target = planned.checkpoint
    if not planned.steps:
        return "\n".join(
            filter(None, [planned.describe(), f"Nothing to restore from checkpoint {target.id}."])
        )
    paths = [step.path for step in planned.steps]
    kind: checkpoints.Kind = "backup" if target.kind == "backup" else "undo"
    covered = target.paths if kind == "backup" else paths
    writes = _writes(workdir.folder, planned)
    undo = checkpoints.keep(workdir, planned.now, f"before the rollback to {target.id}", kind, covered)
    transaction.apply(workdir, writes, undo.id)
    return "\n".join(
        [
            f"Rolled back {count(len(paths), 'file')} to {target.id}.",
            planned.describe(),
            f"To undo this, roll back to checkpoint: {undo.id}",
        ]
    )


def _writes(folder: Path, planned: Plan) -> list[Write]:
    """What is about to be replaced is read too, or the undo could turn out to be damaged."""
    wanted = [step.blob for step in planned.steps if step.blob]
    replaced = [step.replaces for step in planned.steps if step.replaces]
    with _reading(folder, planned.checkpoint):
        contents = iter(trees.contents(folder, wanted + replaced))
    return [Write(step.path, next(contents) if step.blob else None, step.mode) for step in planned.steps]


@contextmanager
def _reading(folder: Path, checkpoint: Checkpoint) -> Iterator[None]:
    try:
        yield
    except GitError as error:
        trees.repair_store(folder)
        raise UserError(
            f"Checkpoint {checkpoint.id} is damaged, or its undo would be, so nothing was changed. "
            f"Try once more, then try another. {error}"
        ) from error


def _is_protected(path: str) -> bool:
    is_plan = path in (f"{bridge_folder.NAME}/{name}" for name in PLAN_FILES)
    return bool(sensitive.protected_name(path)) and not is_plan


def _steps(folder: Path, now: Snapshot, then: Snapshot) -> list[Step]:
    git = trees.git_of(folder)
    steps = {
        path: Step(path, each.new_blob, then.mode_of(path, each.new_mode), each.old_blob)
        for path, each in differences(git, "diff-tree", now.tree, then.tree).items()
    }
    if (now.usual_mode, now.modes) != (then.usual_mode, then.modes):
        for path, mode, blob in tree_files(git, then.tree):
            if path not in steps and now.mode_of(path, mode) != then.mode_of(path, mode):
                steps[path] = Step(path, blob, then.mode_of(path, mode), blob)
    return [steps[path] for path in sorted(steps)]


def _is_blocked(folder: Path, step: Step, now: Snapshot, going: set[str]) -> bool:
    """Whether the step would enter another repository, or displace what the snapshot doesn't hold."""
    if is_below(step.path, now.nested):
        return True
    if step.replaces or step.path in going:
        return False
    for above in map(str, reversed(Path(step.path).parents[:-1])):
        if above in going:
            return False
        if os.path.lexists(folder / above) and not stat.S_ISDIR(os.lstat(folder / above).st_mode):
            return True
    place = folder / step.path
    if place.is_symlink() or not place.is_dir():
        return os.path.lexists(place)
    inside = (each for each in place.rglob("*") if each.is_symlink() or not each.is_dir())
    return any(str(each.relative_to(folder)) not in going for each in inside)


def _note_edits_beyond_reach(workdir: Workdir, planned: Plan) -> None:
    """Our edits to ignored files, and inside other repositories, are held by their own backups only."""
    target = planned.checkpoint
    beyond = {*target.snapshot.uncovered, *planned.now.uncovered}.difference(target.paths)
    first_backup: dict[str, str] = {}
    for backup in checkpoints.backups_since(workdir.folder, target) if target.kind != "backup" else ():
        for path in filter(file_list.is_listed, backup.paths):
            if is_below(path, beyond):
                first_backup.setdefault(path, backup.id)
    if first_backup:
        ways = listed([f"{path} (backup {backup})" for path, backup in first_backup.items()])
        planned.remarks.append(
            f"Edited since, but not in this checkpoint. Roll each back to its backup: {ways}"
        )


def _note_git_state(workdir: Workdir, planned: Plan) -> None:
    then, now = planned.checkpoint, workdir.project.baseline()
    if (then.head, then.branch) != (now.head, now.branch):
        planned.head_moved = True
        places = [
            f"{each.branch or 'a detached HEAD'} at {(each.head or 'no commit')[:8]}" for each in (then, now)
        ]
        planned.remarks.insert(
            0, f"HEAD has moved from {places[0]} to {places[1]}. Commits and branches stay."
        )
    if workdir.project.git and planned.steps:
        staged = staged_paths(file_list.git_for(workdir.folder))
        if still := sorted({step.path for step in planned.steps}.intersection(staged)):
            planned.remarks.append(f"Still staged, as the index is never touched: {listed(still)}")
