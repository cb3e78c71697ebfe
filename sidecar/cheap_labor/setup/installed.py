"""Where `install` has run, and whether it is what opened that folder to ChatGPT."""

from dataclasses import dataclass, field
from pathlib import Path

from cheap_labor.base.storage import Store


@dataclass
class _Installed:
    roots: list[str] = field(default_factory=list)
    # Those of them where a grant, if there is one, is the user's own.
    not_granted: list[str] = field(default_factory=list)


_store = Store("installed.json", _Installed)


def roots() -> list[Path]:
    return [Path(root) for root in _store.read().roots]


def made_grant(root: Path) -> bool:
    record = _store.read()
    return str(root) in record.roots and str(root) not in record.not_granted


def note(root: Path, *, made_grant: bool) -> None:
    with _store.edit() as record:
        record.roots = sorted({*record.roots, str(root)})
        record.not_granted = [each for each in record.not_granted if each != str(root)]
        if not made_grant:
            record.not_granted.append(str(root))
