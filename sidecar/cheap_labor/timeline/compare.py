"""What differs between a checkpoint and the folder as it is now, or between two saved trees."""

import os
from pathlib import Path

from cheap_labor.base.paths import is_below
from cheap_labor.files import diffs
from cheap_labor.git import listings
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.mask import Masked
from cheap_labor.timeline import trees
from cheap_labor.timeline.checkpoints import Checkpoint
from cheap_labor.timeline.trees import Snapshot


def present(folder: Path, checkpoint: Checkpoint) -> Snapshot:
    """The folder as it is now, over the same ground as `checkpoint`, also where git has come to ignore it."""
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
    found = listings.differences(git, "diff-tree", old_tree, new_tree, "--", path or ".")
    return {name: each.letter for name, each in found.items()}


def diff_between(workdir: Workdir, old_tree: str, new_tree: str, path: str = "") -> Masked:
    git = trees.git_of(workdir.folder)
    return diffs.from_git(git, workdir, "diff-tree", "-r", old_tree, new_tree, "--", path or ".")


def changes_since(workdir: Workdir, checkpoint: Checkpoint, path: str = "") -> tuple[list[str], Masked]:
    """The paths that differ from the checkpoint, and their diff."""
    trees = checkpoint.snapshot.tree, present(workdir.folder, checkpoint).tree
    return list(differences(workdir.folder, *trees, path)), diff_between(workdir, *trees, path)


def content_in(folder: Path, tree: str, path: str) -> bytes | None:
    return trees.git_of(folder).blobs([f"{tree}:{path}"])[0]


def content_at(folder: Path, checkpoint: Checkpoint, path: str) -> bytes | None:
    return content_in(folder, checkpoint.snapshot.tree, path)
