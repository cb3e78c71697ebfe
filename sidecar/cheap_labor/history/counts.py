"""Advice from plain counts of joint changes, for when nothing richer is on record."""

import math
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from cheap_labor.history.advice import Alarm, Fragility, Partner, Suggestion

MOST_SUGGESTIONS = 10
MOST_PARTNERS = 5

# Lower bounds on the share of a file's commits. Twenty of twenty gives 0.84, and 35 of 35 gives 0.90.
WARN_SHARE = 0.8
STRICT_SHARE = 0.9
NOTABLE_SHARE = 0.25


def least_share(together: float, changes: float) -> float:
    """The share that these counts make all but certain: Wilson's lower bound, at 95%."""
    spread = 1.96 * math.sqrt(together * (changes - together) / changes + 0.96)
    return (together + 1.92 - spread) / (changes + 3.84)


def is_notable(partner: Partner) -> bool:
    return partner.together >= 3 and least_share(partner.together, partner.changes) >= NOTABLE_SHARE


class PairAdvisor:
    def __init__(
        self, partners: dict[str, list[Partner]], fragile: Mapping[str, Fragility], root: Path
    ) -> None:
        """Each list in `partners` has the strongest first."""
        self._partners = partners
        self._root = root
        self.fragile = fragile

    def partners(self, path: str) -> Sequence[Partner]:
        notable = (each for each in self._candidates(path) if is_notable(each) and self._exists(each.path))
        return list(notable)[:MOST_PARTNERS]

    def suggest(self, changed: Sequence[str], covered: Collection[str] = ()) -> Sequence[Suggestion]:
        present = set(changed)
        best: dict[str, tuple[float, str, Partner]] = {}
        for source in sorted(present):
            for partner in self._candidates(source):
                if partner.path not in present and partner.path not in covered:
                    share = least_share(partner.together, partner.changes)
                    if partner.path not in best or share > best[partner.path][0]:
                        best[partner.path] = share, source, partner
        suggestions: list[Suggestion] = []
        for share, source, partner in sorted(best.values(), key=lambda each: (-each[0], each[2].path)):
            if len(suggestions) < MOST_SUGGESTIONS and self._exists(partner.path):
                alarm: Alarm = (
                    "strict" if share >= STRICT_SHARE else "warn" if share >= WARN_SHARE else "none"
                )
                because = f"changed together with {source} in {partner.together} of {partner.changes} commits"
                suggestions.append(Suggestion(partner.path, round(share, 3), because, source, alarm))
        return suggestions

    def _candidates(self, path: str) -> Sequence[Partner]:
        return self._partners.get(path, ())

    def _exists(self, path: str) -> bool:
        return os.path.lexists(f"{self._root}/{path}")
