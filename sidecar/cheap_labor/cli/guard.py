"""`check`, `waive` and `base`."""

import json
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cheap_labor.base import paths as host_paths
from cheap_labor.base.errors import UserError
from cheap_labor.base.wording import count
from cheap_labor.cli.terminal import ask, local_project, say
from cheap_labor.launch import control

if TYPE_CHECKING:
    from cheap_labor.guard.decision import Decision


class Format(StrEnum):
    text = "text"
    json = "json"
    github = "github"
    sarif = "sarif"


_COLOURS = {"DENY": "red", "WARN": "yellow", "Guar": "yellow"}
_MOST_SHOWN = 12_000


def check(
    listed: Annotated[
        list[str] | None, typer.Argument(metavar="[P]...", help="The files of --paths.")
    ] = None,
    paths: Annotated[bool, typer.Option("--paths", help="The files P are the whole change.")] = False,
    paths_stdin: Annotated[
        bool,
        typer.Option(
            "--paths-stdin", help="Read the files from standard input: one a line, or NUL-separated."
        ),
    ] = False,
    staged: Annotated[bool, typer.Option("--staged", help="Judge what is staged.")] = False,
    base: Annotated[
        str | None, typer.Option(metavar="REV", help="Judge all since the merge base with REV.")
    ] = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Run the recorded evidence commands again.")
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Let history's surest alarms deny.")] = False,
    waive: Annotated[
        list[tuple[str, str]] | None,
        typer.Option(metavar="FILE PARTNER", help="Excuse a missing partner, for this run."),
    ] = None,
    output: Annotated[Format, typer.Option("--format", help="How to print the decision.")] = Format.text,
) -> None:
    """Judge the current change. Exits 2 if it is denied."""
    from cheap_labor.base import settings
    from cheap_labor.project import checking, judging, listed_paths

    if sum([paths, paths_stdin, staged, base is not None]) > 1:
        raise UserError("Choose one of --paths, --paths-stdin, --staged and --base.")
    if listed and not paths:
        raise UserError(f"Put --paths before the files, as in `cheap-labor check --paths {listed[0]}`.")
    if base == "":
        raise UserError("--base needs a revision, such as origin/main.")
    names = _paths_on_stdin() if paths_stdin else listed or [] if paths else None
    with local_project() as project:
        cwd = Path.cwd()
        # Git lists paths from the root wherever it runs, and people type them from where they are.
        keys = None if names is None else listed_paths.keys_of(project, names, cwd, root_first=paths_stdin)
        waived = [(project.typed_key(pair[0], cwd), project.typed_key(pair[1], cwd)) for pair in waive or []]
        strict = strict or settings.current().strict
        decision = checking.check(project, keys=keys, staged=staged, base=base, strict=strict, waived=waived)
        _print(judging.verified(project, decision) if verify else decision, output)
    raise typer.Exit(2 if decision.action == "deny" else 0)


def waive(
    file: str,
    partner: str,
    reason: Annotated[str | None, typer.Option(help="Why PARTNER needs no change.")] = None,
) -> None:
    """Let FILE change without PARTNER, while FILE is in the current change."""
    reason = reason or ask("Why does it need no change?", "A waiver needs a reason. Add --reason WHY.")
    file, partner = control.call("waive", file=file, partner=partner, reason=reason)
    say(f"{file} may change without {partner}, until it leaves the current change.")


def base(
    revision: Annotated[str | None, typer.Argument(help="A branch, tag or commit.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the default branch.")] = False,
) -> None:
    """Show or choose what the current change is measured from."""
    label = control.call("base", revision=None if reset else revision, change=reset or revision is not None)
    say(f"The current change is measured from {label}.")


def _paths_on_stdin() -> list[str]:
    text = os.fsdecode(sys.stdin.buffer.read()).removeprefix("\ufeff")
    if "\0" in text:
        return list(filter(None, text.split("\0")))
    return [host_paths.decode_quoted(line.removesuffix("\r")) for line in text.split("\n") if line.strip()]


def _print(decision: "Decision", output: Format) -> None:
    from cheap_labor.base.redaction import redact, redact_values
    from cheap_labor.guard import annotations, report

    if output in (Format.json, Format.sarif):
        document = report.as_json(decision) if output is Format.json else annotations.sarif(decision)
        print(json.dumps(redact_values(document), indent=2))
    elif output is Format.github:
        print(redact(annotations.github(decision)))
    else:
        for line in filter(None, redact(report.text(decision, _MOST_SHOWN, suggest=3)).split("\n")):
            say(line, _COLOURS.get(line[:4]))
        say(_verdict(decision))


def _verdict(decision: "Decision") -> str:
    from cheap_labor.guard import report

    files = count(len(decision.assessments), "file")
    if not decision.assessments:
        return "No change to judge."
    if decision.action == "deny":
        waiving = report.waive_command(decision)
        return f"{files} checked: denied. Change the missing partners, or waive one: `{waiving}`."
    if decision.action == "none":
        return (
            f"{files} not checked."
            if decision.unavailable
            else f"{files} checked: nothing is recorded against this change."
        )
    return f"{files} checked: {'warnings' if decision.action == 'warn' else 'notes'}, and no denial."
