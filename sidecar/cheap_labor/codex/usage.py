"""Tokens spent, as Codex counted them, and bridge calls that spent none."""

import datetime
from dataclasses import dataclass, field

from cheap_labor.app_server import Json
from cheap_labor.base.storage import Store

_DAYS_KEPT = 400


@dataclass(frozen=True)
class Tokens:
    """`cached` is a part of `input`."""

    input: int = 0
    cached: int = 0
    output: int = 0

    @classmethod
    def reported(cls, counts: Json) -> "Tokens":
        return cls(counts["inputTokens"], counts["cachedInputTokens"], counts["outputTokens"])

    @property
    def total(self) -> int:
        return self.input + self.output

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.input + other.input, self.cached + other.cached, self.output + other.output)

    def __sub__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.input - other.input, self.cached - other.cached, self.output - other.output)

    def __str__(self) -> str:
        return f"{self.total:,} ({self.input:,} in, of which {self.cached:,} cached; {self.output:,} out)"


@dataclass
class Day:
    tokens: Tokens = Tokens()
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
