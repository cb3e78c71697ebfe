"""Advice from the fitted model: which files a change probably lacks, and the commits that say so."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cheap_labor.base import phrases
from cheap_labor.history import path_traits
from cheap_labor.history.advice import (
    FEWEST_COMMITS,
    LIKELIEST,
    MOST_PARTNERS,
    MOST_SUGGESTIONS,
    Fragility,
    Partner,
    Suggestion,
)
from cheap_labor.history.commit_table import CommitTable
from cheap_labor.history.features import STREAK
from cheap_labor.history.file_stats import FileStats, halved
from cheap_labor.history.pair_advisor import FEWEST_TOGETHER, joint_changes
from cheap_labor.history.scores import Thresholds, Weights, score

CITED = 3

_NOTABLE_SHARE = 0.35
_NEGLIGIBLE = 0.0005
_REMEMBERED_CHANGES = 16


class _Lead(NamedTuple):
    """A file that a change might lack. `source` and `unbroken` are as in `features.Candidates`."""

    file: int
    probability: float
    source: int
    unbroken: bool


class MinedAdvisor:
    is_fitted = True

    def __init__(
        self,
        table: CommitTable,
        weights: Weights,
        thresholds: Thresholds,
        fragile: Mapping[str, Fragility],
        short_id: Callable[[int], str | None],
        exists: Callable[[str], bool],
    ) -> None:
        self.table = table
        self.thresholds = thresholds
        self.fragile = fragile
        self._stats = FileStats(table)
        self._weights = weights
        self._short_id = short_id
        self._exists = exists
        self._notable: dict[int, list[Partner]] = {}
        self._leads = functools.lru_cache(_REMEMBERED_CHANGES)(
            functools.partial(_leads, self._stats, weights)
        )

    def partners(self, path: str) -> Sequence[Partner]:
        file = self.table.numbers.get(path)
        if file is None:
            return ()
        if file not in self._notable:
            self._notable[file] = [self.partner(file, other) for other in self.usual_partners(file)]
        return [partner for partner in self._notable[file] if self._exists(partner.path)]

    def likeliest_partners(self, path: str) -> Sequence[Partner]:
        usual = self.partners(path)
        file = self.table.numbers.get(path)
        if file is None or len(usual) >= LIKELIEST:
            return usual
        others = (self.partner(file, other) for other in self.usual_partners(file, 0, fewest=1))
        weaker = [each for each in others if each not in usual and self._exists(each.path)]
        return [*usual, *weaker][:LIKELIEST]

    def suggest(self, changed: Sequence[str], covered: Collection[str] = ()) -> Sequence[Suggestion]:
        ordered = tuple(sorted(set(changed)))
        if not ordered:
            return []
        suggestions: list[Suggestion] = []
        for lead in self._leads(ordered):
            path = self.table.paths[lead.file]
            if path not in covered and self._exists(path):
                suggestions.append(self._suggestion(lead, ordered))
                if len(suggestions) == MOST_SUGGESTIONS:
                    break
        return suggestions

    def first(self, count: int) -> "MinedAdvisor":
        """An advisor that knows only the oldest `count` commits, or this one if those are too few."""
        table = self.table.first(count)
        if table.commit_count < FEWEST_COMMITS:
            return self
        return MinedAdvisor(table, self._weights, self.thresholds, self.fragile, self._short_id, self._exists)

    def usual_partners(
        self, file: int, least: float = _NOTABLE_SHARE, fewest: int = FEWEST_TOGETHER
    ) -> list[int]:
        """The files in at least this share of the file's commits, recent ones counting most."""
        commits = self.table.commits_of[file][-200:]
        if len(commits) < fewest:
            return []
        others, commit, _ = self.table.files_of.gather(commits)
        weight = self._stats.weight[commits] * halved(np.arange(len(commits))[::-1], 16)
        others, place, together = np.unique(others, return_inverse=True, return_counts=True)
        share = np.bincount(place, weight[commit]) / (weight.sum() + 2)
        usual = np.flatnonzero((share >= least) & (together >= fewest) & (others != file))
        best: list[int] = others[usual[np.argsort(-share[usual], kind="stable")[:MOST_PARTNERS]]].tolist()
        return best

    def partner(self, file: int, other: int) -> Partner:
        shared = self.table.shared(file, other)
        cited = tuple(filter(None, map(self._short_id, shared[-CITED:][::-1].tolist())))
        return Partner(self.table.paths[other], len(shared), len(self.table.commits_of[file]), cited)

    def _suggestion(self, lead: _Lead, changed: Sequence[str]) -> Suggestion:
        file, probability, source, unbroken = lead
        path = self.table.paths[file]
        if source < 0:
            return Suggestion(path, round(probability, 3), *self._without_joint_changes(file, changed))
        partner = self.partner(source, file)
        because = joint_changes(self.table.paths[source], partner)
        if partner.changes > STREAK:
            since = self.table.commits_of[source][-STREAK // 2]
            lately = np.count_nonzero(self.table.shared(source, file) >= since)
            if lately / (STREAK // 2) > partner.together / partner.changes + 0.2:
                because += f", and in {lately} of the last {STREAK // 2}"
        # An alarm has to cite commits, however sure the model is.
        alarm = self.thresholds.alarm(probability) if partner.together >= FEWEST_TOGETHER else "none"
        if unbroken and alarm == "none":
            alarm = "warn"
        return Suggestion(
            path, round(probability, 3), because, self.table.paths[source], alarm, partner, unbroken
        )

    def _without_joint_changes(self, file: int, changed: Sequence[str]) -> tuple[str, str]:
        """The reason and the source, for a file that shares no recent commit with the change."""
        path, changed = self.table.paths[file], changed[:50]
        namesakes = np.flatnonzero(
            path_traits.traits(changed)[:, path_traits.STEM] == self._stats.traits[file, path_traits.STEM]
        )
        if len(namesakes):
            return f"named like {changed[namesakes[0]]}", changed[namesakes[0]]
        ages = self._stats.age[self.table.commits_of[file]]
        span = min(max(100, int(ages.min(initial=10**9))), self.table.commit_count)
        nearest = max(changed, key=lambda each: len(set(each.split("/")) & set(path.split("/"))))
        return (
            f"changed in {np.count_nonzero(ages <= span)} of the last {phrases.count(span, 'commit')}",
            nearest,
        )


def _leads(stats: FileStats, weights: Weights, changed: tuple[str, ...]) -> list[_Lead]:
    candidates, probabilities = score(stats, weights, changed)
    order = np.lexsort((-probabilities, ~candidates.unbroken))
    order = order[(probabilities[order] > _NEGLIGIBLE) | candidates.unbroken[order]]
    columns = candidates.files, probabilities, candidates.sources, candidates.unbroken
    return list(map(_Lead, *(column[order].tolist() for column in columns)))
