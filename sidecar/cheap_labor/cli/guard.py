"""`check`, `waive`, `dismiss` and `base`."""

import os
import re
import sys
from typing import Any

import click
from click.exceptions import Exit

from cheap_labor.base import paths as host_paths
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count
from cheap_labor.cli.terminal import ask, local_project, say
from cheap_labor.guard import command_line
from cheap_labor.launch import control
from cheap_labor.launch.control_calls import Calls


@click.command(params=command_line.PARAMETERS)
def check(**typed: Any) -> None:
    """Judge the current change. Exits 2 if it is denied."""
    from cheap_labor.guard.check import check as check_project

    options = command_line.options_of(
        command_line.Arguments(**typed), os.environ, lambda: sys.stdin.buffer.read()
    )
    with local_project() as project:
        printout, is_denied = check_project(project, host_paths.existing_folder("."), options)
    print(command_line.shown(printout, options.output, is_coloured=sys.stdout.isatty()), end="")
    raise Exit(command_line.exit_code(is_denied))


@click.command()
@click.argument("file")
@click.argument("partner")
@click.option("--reason", metavar="WHY", help="Why PARTNER needs no change. Asked for if left out.")
@click.option("--withdraw", is_flag=True, help="Take the waiver back.")
def waive(file: str, partner: str, reason: str | None, withdraw: bool) -> None:
    """Let FILE change without PARTNER, while FILE is in the current change."""
    if withdraw:
        file, partner = control.call(Calls.withdraw_waiver, file=file, partner=partner)
        say(f"{file} needs {partner} again.")
        return
    reason = reason or ask("Why does it need no change?", "A waiver needs a reason. Add --reason WHY.")
    file, partner = control.call(Calls.waive, file=file, partner=partner, reason=reason)
    say(f"{file} may change without {partner}, on this branch, until it leaves the current change.")


@click.command()
@click.argument("place", metavar="[FILE[:LINE]]", required=False)
@click.option("--reset", is_flag=True, help="Bring back all that was dismissed in this project.")
def dismiss(place: str | None, reset: bool) -> None:
    """Say that a line finding needs no change. Without LINE, all of those in FILE."""
    if reset == (place is not None):
        raise UserError("Give either a place from `cheap-labor check`, such as src/a.py:12, or --reset.")
    if place is None:
        say(f"Restored {count(control.call(Calls.restore_dismissed), 'dismissed finding')}.")
        return
    numbered = re.fullmatch(r"(.+):([0-9]{1,9}):?", place.strip())
    file, line = (numbered[1], int(numbered[2])) if numbered else (place, None)
    for finding in control.call(Calls.dismiss, file=file, line=line):
        say(f"Dismissed {finding}")


@click.command()
@click.argument("revision", metavar="[REV]", required=False)
@click.option("--reset", is_flag=True, help="Go back to the default branch.")
def base(revision: str | None, reset: bool) -> None:
    """Show or choose what this branch's change is measured from. REV is a branch, tag or commit."""
    if reset and revision is not None:
        raise UserError("Give a revision or --reset, not both.")
    label = control.call(Calls.base, revision=revision, change=reset or revision is not None)
    say(f"The current change is measured from {label}.")
