"""`generate`."""

import click

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count, listed, one_line
from cheap_labor.cli.terminal import local_project, progress, say


@click.command()
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if it is out of date.")
def generate(check: bool) -> None:
    """Write what history shows into .agents/workspace.json, keeping your own rules."""
    from cheap_labor.evidence import write_generated
    from cheap_labor.evidence.artifact import LOCATION

    with local_project() as project, progress("Reading history") as report:
        in_use = project.artifact_file().name
        outcome = write_generated.generate(
            project.require_git(), write=not check, in_use=in_use, report=report
        )
    for note in outcome.notes:
        say(one_line(note), "yellow")
    if not outcome.outdated:
        say(f"{LOCATION} is up to date.")
    elif check and not in_use:
        raise UserError(f"There is no {LOCATION}. Run `cheap-labor generate`.")
    elif check:
        raise UserError(
            f"{LOCATION} is out of date ({listed(outcome.outdated)}). Run `cheap-labor generate`."
        )
    else:
        files, pairs = len(outcome.generated["fileIndex"]), len(outcome.generated.get("coChange", ()))
        say(f"Wrote {LOCATION}: {count(files, 'file')}, {count(pairs, 'pair')} of partners.")
