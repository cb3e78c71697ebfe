"""`generate`, `explain` and `backtest`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cheap_labor.base.errors import UserError
from cheap_labor.base.wording import count, listed, one_line, shortened
from cheap_labor.cli.terminal import local_project, say, table

if TYPE_CHECKING:
    from cheap_labor.guard.decision import Evidence
    from cheap_labor.history.backtest import Report
    from cheap_labor.history.story import Story

_BAR = 30


@click.command()
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if it is out of date.")
def generate(check: bool) -> None:
    """Write what history shows into .agents/workspace.json, keeping your own rules."""
    from cheap_labor.evidence import generate as artifact
    from cheap_labor.evidence.artifact import LOCATION

    with local_project() as project, _progress("Reading history") as report:
        in_use = project.artifact_file().name
        outcome = artifact.generate(project.require_git(), write=not check, in_use=in_use, report=report)
    for note in outcome.notes:
        say(one_line(note), "yellow")
    if not outcome.outdated:
        say(f"{LOCATION} is up to date.")
    elif check:
        raise UserError(
            f"{LOCATION} is out of date ({listed(outcome.outdated)}). Run `cheap-labor generate`."
        )
    else:
        files, pairs = len(outcome.generated["fileIndex"]), len(outcome.generated.get("coChange", ()))
        say(f"Wrote {LOCATION}: {count(files, 'file')}, {count(pairs, 'pair')} of partners.")


@click.command()
@click.argument("path")
def explain(path: str) -> None:
    """Show why a file is flagged, what changes with it, and its fixes over time."""
    from cheap_labor.history.story import tell

    with local_project() as project:
        key = project.naming.typed_key(path, Path.cwd())
        if (project.root / key).is_dir() and not (project.root / key).is_symlink():
            raise UserError(f"{path} is a folder. Name a file in it.")
        if not project.naming.exists(key):
            raise project.naming.no_such_file(key)
        evidence = project.evidence(wait=True)
        learned = project.history.learned if project.history else None
        story = tell(project.require_git(), learned.journal, key) if learned else None
        lack = project.history.status.note if project.history else ""
    say(one_line(key))
    told = " ".join([evidence.unavailable or "", *evidence.notes])
    for note in (evidence.unavailable and f"Unavailable: {evidence.unavailable}", *evidence.notes):
        if note:
            _line(note, "yellow")
    if lack not in told:
        _line(lack, "yellow")
    _print_flag(key, evidence)
    _print_partners(key, evidence)
    if story:
        _print_story(story)


@click.command()
def backtest() -> None:
    """Measure how good history's advice would have been on this repository's recent commits."""
    from cheap_labor.history import backtest as protocol
    from cheap_labor.history.learned import read_journal
    from cheap_labor.history.scoring import shipped_weights

    with local_project() as project:
        git = project.require_git()
        head = git.commit_id("HEAD")
        if head is None:
            raise UserError("This repository has no commits to test on. Try again when it has a history.")
        with _progress("Reading history") as report:
            journal = read_journal(git, head, report)
        with _progress("Replaying commits") as report:
            result = protocol.run(git, journal, shipped_weights(), report)
    _print_backtest(result)


def _line(text: str, colour: str | None = None) -> None:
    from cheap_labor.base.redaction import redact

    say(redact(one_line(text)), colour)


def _print_flag(key: str, evidence: "Evidence") -> None:
    rule = evidence.rules.fragility(key)
    mined = evidence.advisor.fragile.get(key) if evidence.advisor else None
    for source, flag in (("your rules", rule), ("history", mined)):
        if flag:
            say("")
            _line(f"Flagged by {source}: {flag.reason or 'no reason is given'}", "yellow")
            for observation in flag.evidence:
                _line(f"  {observation.claim}")
                if observation.command:
                    _line(f"    $ {observation.command}")
    if not rule and not mined and evidence.advisor:
        say("\nNot flagged. History flags only the few source files with the most recent fixes and reverts.")


def _print_partners(key: str, evidence: "Evidence") -> None:
    required = evidence.rules.partners(key)
    if required:
        say("")
        _line(f"Your rules say that it changes with {listed(required, 20)}.")
    usual = evidence.advisor.partners(key) if evidence.advisor else ()
    if usual:
        say("")
        rows = [
            (each.path, f"{each.together:,} of {each.changes:,}", " ".join(each.commits)) for each in usual
        ]
        table(("Usually changes with", "Commits", "Latest"), rows)
    elif evidence.advisor:
        say("\nHistory shows no file that usually changes with it.")


def _print_story(story: "Story") -> None:
    from cheap_labor.history.timeline import LARGEST_COMMIT

    total = story.total
    kinds = f"{count(total.fixes, 'fix', 'fixes')} and {count(total.reverts, 'revert')}"
    say(f"\n{count(total.changes, 'commit')} {total.name}, with {kinds} among them.")
    say(f"Not counted: merges, commits of over {LARGEST_COMMIT} files, and an earlier file of this name.")
    scale = min(1, _BAR / max(each.changes for each in story.periods))
    rows = []
    for each in story.periods:
        bar = ("#" * round(scale * (each.fixes + each.reverts))).ljust(round(scale * each.changes), ".")
        rows.append((each.name, str(each.changes), str(each.fixes), str(each.reverts), bar))
    table(("When", "Commits", "Fixes", "Reverts", ""), rows)
    if story.latest_fixes:
        say("\nLatest fixes and reverts")
    for fix in sorted(story.latest_fixes, key=lambda each: each.day, reverse=True):
        _line(f"  {fix.commit}  {fix.day}  {shortened(fix.subject, 200)}")


def _print_backtest(result: "Report") -> None:
    from cheap_labor.history.backtest import STRICT

    say(f"Replayed the last {count(result.commits, 'commit')}, each against only the history before it.")
    say(f"Each modified file was hidden in turn: {count(result.omissions, 'omission')}.\n")
    methods = result.methods.items()
    ranks = [
        (name, *(f"{each[x]:.1%}" for x in ("hit1", "hit3", "mrr"))) for name, each in methods if each.ranks
    ]
    table(("Ranking the hidden file", "hit@1", "hit@3", "MRR"), ranks)
    say("")
    alarms = [
        (name, f"{each['recall']:.1%}", f"{each['false_alarms']:.1%}")
        for name, each in methods
        if each.alarms
    ]
    table(("Alarms", "Recall", "False alarms"), alarms)
    if result.fixes_foreseen:
        say("")
        shares = [(name, f"{share:.1%}") for name, share in result.fixes_foreseen.items()]
        table(("Top 5% of files, by", "Share of later fixes"), shares)
    say(
        "\nhit@N: the hidden file was among the first N suggestions. MRR: the mean of 1 / its rank.\n"
        "Recall: an alarm named it. False alarms: a complete commit raised one.\n"
        "TARMAQ, ROSE and bugspots are published methods, shown for comparison."
    )
    strict = result.methods[STRICT]
    say(
        f"\nStrict mode would have stopped {strict['recall']:.0%} of the changes that lacked a file, and "
        f"{strict['false_alarms']:.1%} of the complete ones.\n"
        "To turn it on, run `cheap-labor config strict true`, or pass `check --strict`."
    )


@contextmanager
def _progress(label: str) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal, and nothing in a log."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
        task = progress.add_task(label, total=1)
        yield lambda share: progress.update(task, completed=share)
