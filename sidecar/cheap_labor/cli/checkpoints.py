"""`checkpoints` and `rollback`."""

from pathlib import Path

import click

from cheap_labor.cli.terminal import say
from cheap_labor.launch import control
from cheap_labor.launch.control_calls import Calls


@click.command()
def checkpoints() -> None:
    """List this project's checkpoints and edit backups, newest first."""
    from cheap_labor.timeline import checkpoints as store

    found = store.listed(store.folder_above(Path.cwd()))
    say("\n".join(each.summary for each in found) or "There are no checkpoints of this folder yet.")


@click.command()
@click.argument("checkpoint_id", metavar="[ID]", required=False)
@click.option("--path", multiple=True, metavar="PATH", help="Restore only this file or folder.")
@click.option("--preview", is_flag=True, help="Show what would change, and change nothing.")
def rollback(checkpoint_id: str | None, path: tuple[str, ...], preview: bool) -> None:
    """Restore files from a checkpoint. The default is the newest. The present is saved first, for an undo."""
    say(control.call(Calls.rollback, checkpoint_id=checkpoint_id, typed=path, preview=preview))
