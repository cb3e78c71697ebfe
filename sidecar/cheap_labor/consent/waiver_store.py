"""The human's word that a file may change without one of its partners."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cheap_labor.base.storage import Store


@dataclass(frozen=True)
class Waiver:
    """`base_blob` is the file at the base. `used` is set once the file has joined the change."""

    file: str
    partner: str
    reason: str
    granted: float
    base_blob: str | None
    used: bool = False


@dataclass
class _Waivers:
    by_root: dict[str, list[Waiver]] = field(default_factory=dict)


_store = Store("waivers.json", _Waivers)


def recorded(root: Path) -> Sequence[Waiver]:
    return _store.read().by_root.get(str(root), ())


def record(root: Path, waiver: Waiver) -> None:
    with _store.edit() as stored:
        others = stored.by_root.get(str(root), [])
        kept = [each for each in others if (each.file, each.partner) != (waiver.file, waiver.partner)]
        stored.by_root[str(root)] = [*kept, waiver]


def drop(root: Path, waiver: Waiver) -> None:
    with _store.edit() as stored:
        kept = [each for each in stored.by_root.pop(str(root), []) if each != waiver]
        if kept:
            stored.by_root[str(root)] = kept
