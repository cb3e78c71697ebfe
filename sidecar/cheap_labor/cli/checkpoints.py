"""`checkpoints` and `rollback`."""

from pathlib import Path

import click

from cheap_labor.cli.terminal import say
from cheap_labor.launch import control
from cheap_labor.launch.control_calls import Calls


@click.command()
def checkpoints() -> None:
    """List who changed what in this project, and its checkpoints, newest first."""
    from cheap_labor.timeline import listing
    from cheap_labor.timeline.steps import HUMAN

    lines = [step.summary(HUMAN) for step in listing.newest(Path.cwd())]
    say("\n".join(lines) or "There are no checkpoints of this folder yet.")


@click.command()
@click.argument("checkpoint_id", metavar="[ID]", required=False)
@click.option("--path", multiple=True, metavar="PATH", help="Restore only this file or folder.")
@click.option("--preview", is_flag=True, help="Show what would change, and change nothing.")
def rollback(checkpoint_id: str | None, path: tuple[str, ...], preview: bool) -> None:
    """Restore every file as it was at a step. The default is the newest checkpoint, job or command."""
    say(control.call(Calls.rollback, checkpoint_id=checkpoint_id, typed=path, preview=preview))
