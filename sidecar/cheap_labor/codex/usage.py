"""Tokens spent, as Codex counted them, and bridge calls that spent none."""

import datetime
from dataclasses import dataclass, field

from cheap_labor.base.storage import Store
from cheap_labor.jobs.details import Tokens

_DAYS_KEPT = 400


@dataclass
class Day:
    tokens: Tokens = field(default_factory=Tokens)
    free_calls: int = 0


@dataclass
class _Ledger:
    days: dict[str, Day] = field(default_factory=dict)


_store = Store("usage.json", _Ledger)


def by_day() -> dict[str, Day]:
    """Oldest first, by local date."""
    return _store.read().days


def record(tokens: Tokens | None = None, free_calls: int = 0) -> None:
    with _store.edit() as ledger:
        today = ledger.days.setdefault(datetime.date.today().isoformat(), Day())
        today.tokens += tokens or Tokens()
        today.free_calls += free_calls
        ledger.days = dict(sorted(ledger.days.items())[-_DAYS_KEPT:])
