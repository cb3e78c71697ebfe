"""How good the advice would have been on a repository's own recent commits."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cheap_labor.base import file_kinds
from cheap_labor.base.errors import UserError
from cheap_labor.findings import clues, misfires, rules
from cheap_labor.findings.changed_words import kind_of
from cheap_labor.findings.comparison import Comparison
from cheap_labor.findings.finding import LineFinding
from cheap_labor.git import word_search
from cheap_labor.git.gateway import Git
from cheap_labor.history import (
    calibration,
    diff_model,
    fragility,
    gitlog,
    labels,
    reference_methods,
    replay,
    workers,
)
from cheap_labor.history.advice import Suggestion
from cheap_labor.history.commit_table import CommitTable
from cheap_labor.history.journal import Array, Journal
from cheap_labor.history.model_advisor import MinedAdvisor
from cheap_labor.history.scores import Weights

FEWEST_TESTED = 10

WARN, STRICT = "cheap-labor, warn", "cheap-labor, strict"
LINES, HISTORY = "line findings alone", "history alone"
ROSE, TARMAQ, ANY_PARTNER = "ROSE", "TARMAQ", "any usual partner"
OURS, BUGSPOTS, MOST_CHANGED = "cheap-labor", "bugspots", "most changed files"

# A method, the files that it ranks, and those that it alarms on. None for what it doesn't do.
_Answer = tuple[str, list[str] | None, set[str] | None]


class _Played(NamedTuple):
    """`alarmed` is what the models warn of. `findings` are still to be rid of the rules that misfire."""

    trial: replay.Trial
    answers: list[_Answer]
    alarmed: set[str]
    findings: list[LineFinding]


@dataclass
class Tally:
    """Weighted counts for one method. Each figure is a share, from 0 to 1."""

    ranks: bool = False
    alarms: bool = False
    _sums: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, trial: replay.Trial, ranked: list[str] | None, alarmed: set[str] | None) -> None:
        self.ranks, self.alarms = ranked is not None, alarmed is not None
        if trial.hidden is None:
            self._sums["complete"] += 1
            self._sums["false_alarms"] += bool(alarmed)
            return
        rank = ranked.index(trial.hidden) + 1 if ranked and trial.hidden in ranked else math.inf
        caught = trial.hidden in (alarmed or ())
        outcomes = {"incomplete": 1, "hit1": rank <= 1, "hit3": rank <= 3, "mrr": 1 / rank, "recall": caught}
        if kind_of(trial.hidden) == "source":
            outcomes |= {"source": 1, "source_recall": caught}
        for name, outcome in outcomes.items():
            self._sums[name] += trial.weight * outcome

    def __getitem__(self, figure: str) -> float:
        """One of hit1, hit3, mrr, recall, source_recall (of hidden source files) and false_alarms."""
        whole = {"false_alarms": "complete", "source_recall": "source"}.get(figure, "incomplete")
        return self._sums[figure] / (self._sums[whole] or 1)


@dataclass(frozen=True)
class BacktestReport:
    commits: int
    omissions: int
    methods: dict[str, Tally]
    without_bots: dict[str, Tally]
    fixes_foreseen: dict[str, float]  # the share of later fixes that touched each method's top 5% of files


def run(
    git: Git,
    journal: Journal,
    weights: Weights,
    report: Callable[[float], None] = lambda share: None,
    *,
    reads_diffs: bool = True,
) -> BacktestReport:
    """Diffs are read only where the clone has the old contents."""
    commits = _tested_commits(git, journal)
    reads_diffs = reads_diffs and not word_search.is_partial_clone(git)
    methods: dict[str, Tally] = {}
    without_bots: dict[str, Tally] = {}
    foreseen: dict[str, list[bool]] = defaultdict(list)
    fired: list[set[str]] = []
    omissions = 0
    blocks = replay.blocks(commits)
    with workers.pool(len(blocks)) as pool:
        rounds = pool.map(functools.partial(_play, git.folder, journal, weights, reads_diffs), blocks)
        for number, (played, fixes) in enumerate(rounds, 1):
            for trial, answers in _with_line_findings(played, fired, reads_diffs):
                omissions += trial.hidden is not None
                for method, ranked, alarmed in answers:
                    methods.setdefault(method, Tally()).add(trial, ranked, alarmed)
                    if journal.kinds[trial.commit] != labels.BOT:
                        without_bots.setdefault(method, Tally()).add(trial, ranked, alarmed)
            for method, outcomes in fixes.items():
                foreseen[method] += outcomes
            report(number / len(blocks))
    shares = {method: sum(outcomes) / len(outcomes) for method, outcomes in foreseen.items() if outcomes}
    return BacktestReport(len(commits), omissions, methods, without_bots, shares)


def _with_line_findings(
    played: list[_Played], fired: list[set[str]], reads_diffs: bool
) -> Iterator[tuple[replay.Trial, list[_Answer]]]:
    """`fired` gains the rules that each complete commit tripped, which turns them off for later ones."""
    off: Collection[str] = ()
    for trial, answers, alarmed, findings in played:
        if trial.hidden is None:  # a commit's first trial
            off = misfires.turned_off(fired[-misfires.WINDOW :])
            fired.append({each.rule for each in findings})
        pointed = {each.path for each in findings if each.rule not in off}
        alarms: list[_Answer] = [(WARN, None, alarmed | pointed)]
        if reads_diffs:
            alarms.append((LINES, None, pointed))
        yield trial, alarms + answers


def _tested_commits(git: Git, journal: Journal) -> Array:
    commits = replay.tested_commits(journal)
    testable = np.count_nonzero(np.diff(journal.starts)[commits] > 1)
    if testable < FEWEST_TESTED:
        advice = "Try again when history is longer."
        if gitlog.shallow_marker(git).exists():
            advice = "This clone is shallow: run `git fetch --unshallow` first."
        raise UserError(
            f"A back-test needs at least {FEWEST_TESTED} commits of 2 to {calibration.LARGEST_TESTED} files "
            f"after those that it learns from, and there are {testable}. {advice}"
        )
    return commits


def _play(
    root: Path, journal: Journal, weights: Weights, reads_diffs: bool, block: list[int]
) -> tuple[list[_Played], dict[str, list[bool]]]:
    """One round, which depends on no other: each method's answers, and the fixes that each foresaw."""
    git = Git(root)
    table, trials = replay.round_of(git, journal, block)
    thresholds = calibration.calibrate(table, weights)
    advisor = MinedAdvisor(table, weights, thresholds, {}, journal.short_id, lambda path: True)
    comparisons = replay.comparisons(git, journal, trials) if reads_diffs else [None] * len(trials)
    played = [
        _played(advisor, trial, comparison) for trial, comparison in zip(trials, comparisons, strict=True)
    ]
    return played, _fixes_foreseen(journal, table, trials)


def _played(advisor: MinedAdvisor, trial: replay.Trial, comparison: Comparison | None) -> _Played:
    suggestions = by_history = advisor.suggest(trial.changed)
    findings = rules.find(comparison) if comparison else []
    if comparison and (hints := clues.gather(comparison)):
        suggestions = diff_model.revised(by_history, hints, trial.changed, (), lambda path: True)
    answers: list[_Answer] = [(OURS, [each.path for each in suggestions], None)]
    answers += _by_history(advisor, trial.changed, by_history)
    return _Played(trial, answers, _alarmed(suggestions), findings)


def _alarmed(suggestions: Sequence[Suggestion]) -> set[str]:
    return {each.path for each in suggestions if each.alarm != "none"}


def _by_history(
    advisor: MinedAdvisor, changed: list[str], suggestions: Sequence[Suggestion]
) -> Iterator[_Answer]:
    yield HISTORY, [each.path for each in suggestions], _alarmed(suggestions)
    yield STRICT, None, {each.path for each in suggestions if each.alarm == "strict"}
    yield TARMAQ, *reference_methods.tarmaq(advisor.table, changed)
    yield ROSE, *reference_methods.rose(advisor.table, changed)
    yield MOST_CHANGED, *reference_methods.most_changed(advisor.table, changed)
    yield ANY_PARTNER, None, {each.path for path in changed for each in advisor.partners(path)} - set(changed)


def _fixes_foreseen(
    journal: Journal, table: CommitTable, trials: list[replay.Trial]
) -> dict[str, list[bool]]:
    """For each file that a fix modified, whether each method had it in its top 5% of files."""
    is_fix = np.isin(journal.kinds, (labels.FIX, labels.REVERT))
    fixed = [
        table.numbers.get(path)
        for trial in trials
        if trial.hidden is None and is_fix[trial.commit]
        for path, status in journal.changes(trial.commit).items()
        if status == "M" and not file_kinds.is_tooling(path)
    ]
    eligible = np.flatnonzero([not file_kinds.is_tooling(path) for path in table.paths])

    def foreseen(scores: Array) -> list[bool]:
        top = set(eligible[np.argsort(-scores[eligible], kind="stable")[: math.ceil(len(eligible) / 20)]])
        return [file in top for file in fixed]

    return {
        OURS: foreseen(fragility.scores(journal.first(table.length), table)),
        BUGSPOTS: foreseen(reference_methods.bugspots(journal.times, is_fix, table)),
        MOST_CHANGED: foreseen(table.commits_of.sizes),
    }
