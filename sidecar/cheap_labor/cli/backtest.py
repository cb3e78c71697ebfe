"""`backtest`."""

from typing import TYPE_CHECKING

import click

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count
from cheap_labor.cli.terminal import local_project, progress, say, table

if TYPE_CHECKING:
    from cheap_labor.history.backtest import BacktestReport


@click.command()
def backtest() -> None:
    """Measure how good the guard's advice would have been on this repository's recent commits."""
    from cheap_labor.history import backtest as protocol
    from cheap_labor.history.cache import read_journal
    from cheap_labor.history.scores import shipped_weights

    with local_project() as project:
        git = project.require_git()
        head = git.commit_id("HEAD")
        if head is None:
            raise UserError("This repository has no commits to test on. Try again when it has a history.")
        with progress("Reading history") as report:
            journal = read_journal(git, head, report)
        with progress("Replaying commits") as report:
            result = protocol.run(git, journal, shipped_weights(), report)
    _print_backtest(result)


def _print_backtest(result: "BacktestReport") -> None:
    from cheap_labor.history.backtest import LINES, STRICT

    say(f"Replayed the last {count(result.commits, 'commit')}, each against only the history before it.")
    say(f"Each modified file was hidden in turn: {count(result.omissions, 'omission')}.\n")
    methods = result.methods.items()
    ranks = [
        (name, *(f"{each[x]:.1%}" for x in ("hit1", "hit3", "mrr"))) for name, each in methods if each.ranks
    ]
    table(("Ranking the hidden file", "hit@1", "hit@3", "MRR"), ranks)
    say("")
    alarms = [
        (name, *(f"{each[x]:.1%}" for x in ("recall", "false_alarms", "source_recall")))
        for name, each in methods
        if each.alarms
    ]
    table(("Alarms", "Recall", "False alarms", "Recall of source files"), alarms)
    if result.fixes_foreseen:
        say("")
        shares = [(name, f"{share:.1%}") for name, share in result.fixes_foreseen.items()]
        table(("Top 5% of files, by", "Share of later fixes"), shares)
    say(
        "\nhit@N: the hidden file was among the first N suggestions. MRR: the mean of 1 / its rank.\n"
        "Recall: an alarm named it. False alarms: a complete commit raised one.\n"
        "TARMAQ, ROSE and bugspots are published methods, shown for comparison."
    )
    if LINES not in result.methods:
        say("This partial clone lacks old contents, so no diff was read, and nothing was fetched.")
    strict = result.methods[STRICT]
    say(
        f"\nStrict mode would have stopped {strict['recall']:.0%} of the changes that lacked a file, and "
        f"{strict['false_alarms']:.1%} of the complete ones.\n"
        "To turn it on, run `cheap-labor config strict true`, or pass `check --strict`."
    )
