"""The artifact's `generated` section as an advisor, for clones that lack the history itself."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from cheap_labor.base import phrases
from cheap_labor.history.advice import MOST_FLAGGED, Advisor, Fragility, Observation, Partner
from cheap_labor.history.pair_advisor import PairAdvisor, exists_in

_MOST_COMMITS = 10**9


@dataclass(frozen=True, slots=True)
class RecordedPair:
    """An entry of `coChange`. It has either `support` or, in the legacy form, `rate`."""

    first: str
    second: str
    support: int | None
    occurrences: int
    rate: float | None
    tooling: bool | None


@dataclass(frozen=True, slots=True)
class RecordedFragility:
    path: str
    changes: int
    reverts: int
    score: float
    excluded: bool


def recorded_advisor(
    pairs: Sequence[RecordedPair],
    fragility: Sequence[RecordedFragility],
    extras: Mapping[str, Any],
    file_index: Mapping[str, Any],
    root: Path,
) -> Advisor | None:
    """None if the section records nothing to advise from. `extras` and `file_index` may hold anything."""
    if extras and isinstance(extras, Mapping):
        from cheap_labor.history import export  # numpy is slow to import

        if advisor := export.restore(extras, file_index, root):
            return advisor

    exists = functools.partial(exists_in, root)
    changes = {entry.path: entry.changes for entry in fragility}
    counted, rated = [], []
    for pair in pairs:
        if pair.tooling or pair.first == pair.second:
            continue
        for source, other in ((pair.first, pair.second), (pair.second, pair.first)):
            if pair.support and pair.support <= pair.occurrences < _MOST_COMMITS:
                # `occurrences` counts the commits of either file. The source's own count is sharper.
                own = changes.get(source, 0)
                total = own if pair.support <= own <= pair.occurrences else pair.occurrences
                counted.append((source, Partner(other, pair.support, total)))
            elif pair.rate:
                rated.append((source, other, pair.rate))
    flagged = _most_reverted(fragility, exists)
    return PairAdvisor(counted, rated, flagged, exists) if counted or rated or flagged else None


def _most_reverted(
    entries: Sequence[RecordedFragility], exists: Callable[[str], bool]
) -> dict[str, Fragility]:
    """The files to flag. Each tool that writes scores has its own scale, so a flag also needs reverts."""
    serious = (each for each in entries if not each.excluded and each.reverts and each.score >= 0.5)
    existing = (each for each in sorted(serious, key=lambda each: -each.score) if exists(each.path))
    flagged = {}
    for entry in islice(existing, MOST_FLAGGED):
        reason = f"{phrases.count(entry.reverts, 'revert')} in {phrases.count(entry.changes, 'commit')}"
        flagged[entry.path] = Fragility(reason, entry.score, (Observation(reason),))
    return flagged
