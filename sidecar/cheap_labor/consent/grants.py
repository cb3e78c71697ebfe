"""The folders that the human opened to the bridge."""

import os
from pathlib import Path

from cheap_labor.base import paths, sensitive, state_dirs
from cheap_labor.base.errors import UserError
from cheap_labor.base.grants_file import store


def allowed_folders() -> list[Path]:
    return [Path(folder) for folder in store.read().folders]


def allow(folder: Path) -> None:
    _refuse_private(folder)
    with store.edit() as grants:
        grants.folders = sorted({*grants.folders, str(folder)})


def revoke(folder: Path) -> list[Path]:
    """Withdraws every grant at or below `folder`. Returns those that were there."""
    with store.edit(withdraws=True) as grants:
        withdrawn = [each for each in grants.folders if paths.relative(folder, each) is not None]
        grants.folders = [each for each in grants.folders if each not in withdrawn]
        grants.remembered = {
            each: keys for each, keys in grants.remembered.items() if paths.relative(folder, each) is None
        }
    return [Path(each) for each in withdrawn]


def covering(folder: Path) -> Path | None:
    """The grant that opens `folder`. None reaches into a hidden folder, which needs its own."""
    for granted in store.read().folders:
        below = paths.relative(granted, str(folder))
        if below is not None and "/." not in f"/{below}":
            return Path(granted)
    return None


def require_fit_for_project(folder: Path) -> None:
    """Refuses the folders that no answer can open."""
    _refuse_private(folder)
    if paths.relative(folder, os.path.realpath(state_dirs.state_folder())) is not None:
        raise UserError(f"{folder} holds cheap-labor's own state. Choose a project folder below it.")


def _refuse_private(folder: Path) -> None:
    home = os.path.realpath(os.path.expanduser("~"))
    if paths.relative(str(folder).casefold(), home.casefold()) is not None:
        raise UserError(f"{folder} is or holds your home folder, so it can't be opened. Choose one below it.")
    if (
        paths.is_our_state(str(folder))
        or sensitive.protected_name(folder.name)
        or sensitive.is_inside_git(str(folder))
    ):
        raise UserError(f"{folder} is private to git, Codex or cheap-labor, so it can't be opened.")
