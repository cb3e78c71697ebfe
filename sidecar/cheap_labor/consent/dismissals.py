"""The line findings that the human has dismissed."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from cheap_labor.base.storage import Store

_MOST_KEPT = 1000


@dataclass
class _Dismissals:
    by_root: dict[str, list[str]] = field(default_factory=dict)


_store = Store("dismissals.json", _Dismissals)


def recorded(root: Path) -> Collection[str]:
    return _store.read().by_root.get(str(root), ())


def record(root: Path, fingerprints: Iterable[str]) -> None:
    with _store.edit() as stored:
        stored.by_root[str(root)] = [*stored.by_root.get(str(root), ()), *fingerprints][-_MOST_KEPT:]


def forget(root: Path) -> int:
    """Returns how many there were."""
    with _store.edit() as stored:
        return len(stored.by_root.pop(str(root), ()))
