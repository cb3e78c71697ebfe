"""What differs between a checkpoint and the folder as it is now, or between two saved trees."""

import os
from pathlib import Path

from cheap_labor.base.paths import is_below
from cheap_labor.diff.file_diff import Diff
from cheap_labor.files import diffs
from cheap_labor.git import diffs as git_diffs
from cheap_labor.project.workdir import Workdir
from cheap_labor.timeline import trees
from cheap_labor.timeline.checkpoints import Checkpoint
from cheap_labor.timeline.trees import Snapshot


def present(folder: Path, checkpoint: Checkpoint) -> Snapshot:
    """A snapshot of the folder now, to compare with `checkpoint`. Files ignored since then are in it."""
    if checkpoint.kind == "backup":
        return trees.of_files(folder, checkpoint.paths)
    now = trees.of_everything(folder, checkpoint.paths)
    changed = differences(folder, checkpoint.snapshot.tree, now.tree)
    missing = [path for path, letter in changed.items() if letter == "D"]
    hidden = [path for path in missing if os.path.lexists(folder / path) and not is_below(path, now.nested)]
    return trees.of_everything(folder, [*checkpoint.paths, *hidden]) if hidden else now


def differences(folder: Path, old_tree: str, new_tree: str, path: str = "") -> dict[str, str]:
    """Each path that differs, with git's letter for how. Without the diff, which may be too large to make."""
    git = trees.git_of(folder)
    found = git_diffs.changed_between_trees(git, old_tree, new_tree, path)
    return {name: each.letter for name, each in found.items()}


def diff_between(workdir: Workdir, old_tree: str, new_tree: str, path: str = "") -> Diff:
    git = trees.git_of(workdir.folder)
    return diffs.from_patch(git, workdir, git_diffs.of_trees(git, old_tree, new_tree, path))


def changes_since(workdir: Workdir, checkpoint: Checkpoint, path: str = "") -> tuple[list[str], Diff]:
    """The paths that differ from the checkpoint, and their diff."""
    old_tree, new_tree = checkpoint.snapshot.tree, present(workdir.folder, checkpoint).tree
    changed = list(differences(workdir.folder, old_tree, new_tree, path))
    return changed, diff_between(workdir, old_tree, new_tree, path)


def content_in(folder: Path, tree: str, path: str) -> bytes | None:
    return trees.git_of(folder).blobs([f"{tree}:{path}"])[0]


def content_at(folder: Path, checkpoint: Checkpoint, path: str) -> bytes | None:
    return content_in(folder, checkpoint.snapshot.tree, path)
