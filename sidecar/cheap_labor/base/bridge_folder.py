"""`.codex-bridge/`: plans, job output and receipts. A clone can write it, so it grants nothing."""

from pathlib import Path
from typing import Literal, get_args

from cheap_labor.base import files, paths
from cheap_labor.base.errors import UserError

NAME = ".codex-bridge"
PlanFile = Literal["PLAN.md", "SPEC.md", "TASKS.md"]
PLAN_FILES: tuple[PlanFile, ...] = get_args(PlanFile)


def locate(folder: Path, name: str) -> Path:
    """Where `name` lies in the project's bridge folder. No link is followed on the way."""
    wanted = f"{NAME}/{name}"
    if paths.contained(folder, wanted) != wanted:
        raise UserError(f"{wanted} is or lies behind a link. Remove the link.")
    return folder / wanted


def prepare(folder: Path, name: str) -> Path:
    """Like `locate`, with the folders made and git told to ignore them."""
    path, ignore_file = locate(folder, name), locate(folder, ".gitignore")
    if not folder.is_dir():
        raise UserError(f"{folder} is gone. Open the project where it is now.")
    if not ignore_file.exists():
        files.write_atomically(ignore_file, b"*\n")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write(folder: Path, name: str, content: str) -> Path:
    path = prepare(folder, name)
    files.write_atomically(path, content.encode(errors="replace"))
    return path
