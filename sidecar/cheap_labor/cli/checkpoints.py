"""`checkpoints` and `rollback`."""

from pathlib import Path
from typing import Annotated

import typer

from cheap_labor.cli.terminal import say
from cheap_labor.launch import control


def checkpoints() -> None:
    """List this project's checkpoints and edit backups, newest first."""
    from cheap_labor.workbench import checkpoints as store

    found = store.listed(store.folder_above(Path.cwd()))
    say("\n".join(each.summary for each in found) or "There are no checkpoints of this folder yet.")


def rollback(
    checkpoint_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Default: the newest.")] = None,
    path: Annotated[list[str] | None, typer.Option(help="Restore only this file or folder.")] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Show what would change, and change nothing.")
    ] = False,
) -> None:
    """Restore files from a checkpoint. The present is saved first, so this can be undone."""
    say(control.call("rollback", checkpoint_id=checkpoint_id, typed=path or [], preview=preview))
