"""Which new files are too large for the timeline. The sandbox keeps those read-only."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cheap_labor.base import paths, settings
from cheap_labor.git.checkouts import tracked_below

# Source code is always saved, however full the timeline is.
_ALWAYS_SAVED = 1 << 20
# Each file makes every step a little slower, so it counts as at least this large.
_LEAST_WEIGHT = 8 << 10


@dataclass
class _Candidate:
    """A new file or a new folder, which is saved whole or not at all."""

    path: str
    weight: int = 0


def budget() -> int:
    return int(settings.current().timeline_mb * (1 << 20))


def largest_file() -> int:
    """Its versions before and after a step must both fit, beside the rest."""
    return budget() // 4


def is_trivial(sizes: Mapping[str, int]) -> bool:
    return sum(max(size, _LEAST_WEIGHT) for size in sizes.values()) <= _ALWAYS_SAVED


def left_out(top: Path, sizes: Mapping[str, int], saved_bytes: int, known_folders: set[str]) -> set[str]:
    """The files and folders among the new `sizes` that don't fit, largest first. Tracked files always fit.

    The present files may take half of the budget, which leaves the rest for their earlier versions.
    """
    room = budget() // 2 - saved_bytes
    if sum(max(size, _LEAST_WEIGHT) for size in sizes.values()) <= room:
        return set()
    repositories = [os.path.dirname(path) for path in sizes if path.endswith("/.git")]
    tracked = {path for folder in {str(top), *repositories} for path in tracked_below(Path(folder))}
    divided = known_folders | paths.with_parents([str(top), *map(os.path.dirname, tracked)])
    candidates: dict[str, _Candidate] = {}
    for path, size in sizes.items():
        if path in tracked:
            room -= size
            continue
        while os.path.dirname(path) not in divided:
            path = os.path.dirname(path)
        candidates.setdefault(path, _Candidate(path)).weight += max(size, _LEAST_WEIGHT)
    refused = set()
    for candidate in sorted(candidates.values(), key=lambda each: each.weight):
        room -= candidate.weight
        if room < 0 and candidate.weight > _ALWAYS_SAVED:
            refused.add(candidate.path)
    return refused
