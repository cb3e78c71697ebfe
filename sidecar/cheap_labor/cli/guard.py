"""`check`, `waive`, `dismiss` and `base`."""

import os
import re
import sys

import click
from click.exceptions import Exit

from cheap_labor.base import paths as host_paths
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count
from cheap_labor.cli.terminal import ask, local_project, say
from cheap_labor.launch import control
from cheap_labor.launch.control_calls import Calls, CheckArguments

_COLOURS = {"deny": "red", "warn": "yellow"}


@click.command()
@click.argument("listed", metavar="[P]...", nargs=-1)
@click.option("--paths", is_flag=True, help="The files P are the whole change.")
@click.option(
    "--paths-stdin", is_flag=True, help="Read the files from standard input: one a line, or NUL-separated."
)
@click.option("--staged", is_flag=True, help="Judge what is staged.")
@click.option("--base", metavar="REV", help="Judge all since the merge base with REV.")
@click.option("--verify", is_flag=True, help="Run the recorded evidence commands again.")
@click.option("--strict", is_flag=True, help="Let history's surest alarms deny.")
@click.option(
    "--waive", nargs=2, multiple=True, metavar="FILE PARTNER", help="Excuse a missing partner, for this run."
)
@click.option(
    "--format",
    "output",
    type=click.Choice(["text", "json", "github", "sarif"]),
    default="text",
    help="How to print the decision.",
)
def check(
    listed: tuple[str, ...],
    paths: bool,
    paths_stdin: bool,
    staged: bool,
    base: str | None,
    verify: bool,
    strict: bool,
    waive: tuple[tuple[str, str], ...],
    output: str,
) -> None:
    """Judge the current change. Exits 2 if it is denied."""
    if sum([paths, paths_stdin, staged, base is not None]) > 1:
        raise UserError("Choose one of --paths, --paths-stdin, --staged and --base.")
    if listed and not paths:
        raise UserError(f"Put --paths before the files, as in `cheap-labor check --paths {listed[0]}`.")
    if base == "":
        raise UserError("--base needs a revision, such as origin/main.")
    whole_change = None
    if paths_stdin:
        whole_change = _paths_on_stdin()
    elif paths:
        whole_change = list(listed)
    options: CheckArguments = {
        "paths": whole_change,
        # Git lists paths from the root wherever it runs, and people type them from where they are.
        "paths_from_root": paths_stdin,
        "staged": staged,
        # For `git commit -a`, git hands its hook an index of its own.
        "index_file": os.environ.get("GIT_INDEX_FILE"),
        "base": base,
        "verify": verify,
        "strict": strict,
        "waived": waive,
        "output": output,
    }
    answer = control.call_if_ready(Calls.check_change, options=options)
    printout, is_denied = answer or _check_here(options)
    for action, text in printout:
        if output == "text":
            say(text, _COLOURS.get(action))
        else:
            print(text)
    raise Exit(2 if is_denied else 0)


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


def _paths_on_stdin() -> list[str]:
    text = os.fsdecode(sys.stdin.buffer.read()).removeprefix("\ufeff")
    if "\0" in text:
        return list(filter(None, text.split("\0")))
    return [host_paths.decode_quoted(line.removesuffix("\r")) for line in text.split("\n") if line.strip()]


def _check_here(options: CheckArguments) -> tuple[list[tuple[str, str]], bool]:
    from cheap_labor.guard import check

    with local_project() as project:
        return check.check(project, host_paths.existing_folder("."), check.Options(**options))
