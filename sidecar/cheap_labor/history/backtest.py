"""How good the advice would have been on a repository's own recent commits."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cheap_labor.base import file_kinds
from cheap_labor.base.errors import UserError
from cheap_labor.git.gateway import Git
from cheap_labor.history import calibration, fragility, gitlog, labels, reference_methods, replay, workers
from cheap_labor.history.commit_table import CommitTable
from cheap_labor.history.journal import Array, Journal
from cheap_labor.history.model_advisor import MinedAdvisor
from cheap_labor.history.scores import Weights

FEWEST_TESTED = 10

WARN, STRICT = "cheap-labor, warn", "cheap-labor, strict"
ROSE, TARMAQ, ANY_PARTNER = "ROSE", "TARMAQ", "any usual partner"
OURS, BUGSPOTS, MOST_CHANGED = "cheap-labor", "bugspots", "most changed files"

# A method, the files that it ranks, and those that it alarms on. None for what it doesn't do.
_Answer = tuple[str, list[str] | None, set[str] | None]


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
        for name, outcome in outcomes.items():
            self._sums[name] += trial.weight * outcome

    def __getitem__(self, figure: str) -> float:
        """One of hit1, hit3, mrr, recall and false_alarms."""
        return self._sums[figure] / (
            self._sums["complete" if figure == "false_alarms" else "incomplete"] or 1
        )


@dataclass(frozen=True)
class BacktestReport:
    commits: int
    omissions: int
    methods: dict[str, Tally]
    without_bots: dict[str, Tally]
    fixes_foreseen: dict[str, float]  # the share of later fixes that touched each method's top 5% of files


def run(
    git: Git, journal: Journal, weights: Weights, report: Callable[[float], None] = lambda share: None
) -> BacktestReport:
    commits = _tested_commits(git, journal)
    methods: dict[str, Tally] = {}
    without_bots: dict[str, Tally] = {}
    foreseen: dict[str, list[bool]] = defaultdict(list)
    omissions = 0
    blocks = replay.blocks(commits)
    with workers.pool(len(blocks)) as pool:
        rounds = pool.map(functools.partial(_play, git.folder, journal, weights), blocks)
        for number, (answers, fixes) in enumerate(rounds, 1):
            for trial, its_answers in answers:
                omissions += trial.hidden is not None
                for method, ranked, alarmed in its_answers:
                    methods.setdefault(method, Tally()).add(trial, ranked, alarmed)
                    if journal.kinds[trial.commit] != labels.BOT:
                        without_bots.setdefault(method, Tally()).add(trial, ranked, alarmed)
            for method, outcomes in fixes.items():
                foreseen[method] += outcomes
            report(number / len(blocks))
    shares = {method: sum(outcomes) / len(outcomes) for method, outcomes in foreseen.items() if outcomes}
    return BacktestReport(len(commits), omissions, methods, without_bots, shares)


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
    root: Path, journal: Journal, weights: Weights, block: list[int]
) -> tuple[list[tuple[replay.Trial, list[_Answer]]], dict[str, list[bool]]]:
    """One round, which depends on no other: each method's answers, and the fixes that each foresaw."""
    table, trials = replay.round_of(Git(root), journal, block)
    thresholds = calibration.calibrate(table, weights)
    advisor = MinedAdvisor(table, weights, thresholds, {}, journal.short_id, lambda path: True)
    answers = [(trial, list(_answers(advisor, trial.changed))) for trial in trials]
    return answers, _fixes_foreseen(journal, table, trials)


def _answers(advisor: MinedAdvisor, changed: list[str]) -> Iterator[_Answer]:
    suggestions = advisor.suggest(changed)
    yield OURS, [each.path for each in suggestions], None
    yield WARN, None, {each.path for each in suggestions if each.alarm != "none"}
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
