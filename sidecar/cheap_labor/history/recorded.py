"""The artifact's `generated` section as an advisor, for clones that lack the history itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cheap_labor.history.advice import Advisor, Partner
from cheap_labor.history.counts import PairAdvisor, least_share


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
    partners: dict[str, list[Partner]] = {}
    for pair in pairs:
        if pair.support:
            partners.setdefault(pair.first, []).append(Partner(pair.second, pair.support, pair.occurrences))
            partners.setdefault(pair.second, []).append(Partner(pair.first, pair.support, pair.occurrences))
    for each in partners.values():
        each.sort(key=lambda partner: -least_share(partner.together, partner.changes))
    return PairAdvisor(partners, {}, root) if partners else None
