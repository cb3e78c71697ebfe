"""Advice from plain counts of joint changes, for when nothing richer is on record."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from cheap_labor.history.advice import (
    LIKELIEST,
    MOST_PARTNERS,
    MOST_SUGGESTIONS,
    Alarm,
    Fragility,
    Partner,
    Suggestion,
)

FEWEST_TOGETHER = 3

# Bounds on `least_share`: 9 of 9 reaches the second, and 35 of 35 the third.
_NOTABLE, _WARN, _STRICT = 0.2, 0.7, 0.9


def least_share(together: Any, changes: Any) -> Any:
    """Wilson's lower bound, at 95%, on `together / changes`. It takes numbers or arrays."""
    spread = 1.96 * (together * (changes - together) / changes + 0.96) ** 0.5
    return (together + 1.92 - spread) / (changes + 3.84)


def exists_in(root: Path, path: str) -> bool:
    return os.path.lexists(f"{root}/{path}")


def joint_changes(source: str, partner: Partner) -> str:
    cited = f" ({', '.join(partner.commits)})" if partner.commits else ""
    return f"changed together with {source} in {partner.together:,} of {partner.changes:,} commits{cited}"


class PairAdvisor:
    is_fitted = False

    def __init__(
        self,
        counted: Iterable[tuple[str, Partner]],
        rated: Iterable[tuple[str, str, float]],
        fragile: Mapping[str, Fragility],
        exists: Callable[[str], bool],
    ) -> None:
        """`rated` pairs have a rate and no counts, so they are suggested but never alarm."""
        self.fragile = fragile
        self._exists = exists
        self._partners: dict[str, list[Partner]] = {}
        # For each source, best first: the negated probability, the missing file, and its counts.
        self._leads: dict[str, list[tuple[float, str, Partner | None]]] = {}
        shares = ((least_share(each.together, each.changes), source, each) for source, each in counted)
        for share, source, partner in sorted(shares, key=lambda each: (-each[0], each[2].path)):
            self._leads.setdefault(source, []).append((-share, partner.path, partner))
            if share >= _NOTABLE and partner.together >= FEWEST_TOGETHER:
                self._partners.setdefault(source, []).append(partner)
        for source, path, rate in sorted(rated, key=lambda each: (-each[2], each[1])):
            self._leads.setdefault(source, []).append((-rate, path, None))

    def partners(self, path: str) -> Sequence[Partner]:
        existing = (each for each in self._partners.get(path, ()) if self._exists(each.path))
        return list(islice(existing, MOST_PARTNERS))

    def likeliest_partners(self, path: str) -> Sequence[Partner]:
        usual = self.partners(path)
        counted = (partner for _, _, partner in self._leads.get(path, ()) if partner)
        weaker = (each for each in counted if each not in usual and self._exists(each.path))
        return [*usual, *islice(weaker, max(0, LIKELIEST - len(usual)))]

    def suggest(self, changed: Sequence[str], covered: Collection[str] = ()) -> Sequence[Suggestion]:
        seen = set(changed)
        leads = [(*lead, source) for source in sorted(seen) for lead in self._leads.get(source, ())]
        suggestions: list[Suggestion] = []
        for negated, path, partner, source in sorted(leads, key=lambda lead: lead[0]):
            if path not in seen and path not in covered and self._exists(path):
                suggestions.append(_suggestion(path, -negated, partner, source))
                if len(suggestions) == MOST_SUGGESTIONS:
                    break
            seen.add(path)
        return suggestions


def _suggestion(path: str, share: float, partner: Partner | None, source: str) -> Suggestion:
    if partner is None:
        return Suggestion(path, share, f"recorded as changing with {source} at a rate of {share:.0%}", source)
    alarm: Alarm = "none"
    if share >= _STRICT:
        alarm = "strict"
    elif share >= _WARN:
        alarm = "warn"
    return Suggestion(path, round(share, 3), joint_changes(source, partner), source, alarm, partner)
