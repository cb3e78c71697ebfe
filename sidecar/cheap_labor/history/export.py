"""A commit table in the artifact's own terms, so that a shallow clone is scored like a full one.

Each file's entry in `fileIndex` lists the gaps between its commits. Commits are numbered from the
oldest, so a new one changes only the entries of the files that it touched.
"""

import functools
import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from cheap_labor.history.advice import FEWEST_COMMITS, Fragility, Observation
from cheap_labor.history.commit_table import LARGEST_COMMIT, CommitTable
from cheap_labor.history.journal import Journal
from cheap_labor.history.model_advisor import CITED, MinedAdvisor
from cheap_labor.history.pair_advisor import exists_in
from cheap_labor.history.scores import Thresholds, shipped_weights

KEY = "x-cheap-labor"

_FORMAT = 1
_GAPS = re.compile(r"[0-9]{1,8}(?: [0-9]{1,8})*+")
_SHORT_ID = re.compile(r"[0-9a-f]{7,64}")


def export(advisor: MinedAdvisor, journal: Journal) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Our part of `generated`, and our part of each file's entry in `fileIndex`."""
    table = advisor.table
    entries: dict[str, dict[str, Any]] = {}
    cited: set[int] = set()
    for file, path in enumerate(table.paths):
        if len(commits := table.commits_of[file]):
            entries[path] = {"commitGaps": " ".join(map(str, np.diff(commits, prepend=0).tolist()))}
        for other in advisor.usual_partners(file):
            cited.update(table.shared(file, other)[-CITED:].tolist())
    for path, flagged in advisor.fragile.items():
        entries[path]["fragile"] = {**asdict(flagged), "evidence": list(map(asdict, flagged.evidence))}
    extras = {
        "format": _FORMAT,
        "largestCommit": LARGEST_COMMIT,
        "calibration": asdict(advisor.thresholds),
        "commitIds": {str(commit): journal.short_id(commit) for commit in sorted(cited)},
    }
    return extras, entries


def restore(extras: Mapping[str, Any], file_index: Mapping[str, Any], root: Path) -> MinedAdvisor | None:
    """None unless enough of what `export` wrote is there. Whatever is malformed is passed over."""
    if extras.get("format") != _FORMAT:
        return None
    entries = {path: _mapping(_mapping(file_index[path]).get(KEY)) for path in sorted(file_index)}
    histories = [_commits(entry.get("commitGaps")) for entry in entries.values()]
    numbers, commits, sizes = np.unique(
        np.concatenate([_commits(None), *histories]), return_inverse=True, return_counts=True
    )
    files = np.repeat(np.arange(len(histories)), [len(each) for each in histories])
    modest = sizes[commits] <= LARGEST_COMMIT
    table = CommitTable(list(entries), commits[modest], files[modest], len(numbers))
    if table.commit_count < FEWEST_COMMITS:
        return None

    ids = _mapping(extras.get("commitIds"))
    exists = functools.partial(exists_in, root)
    weights = shipped_weights()

    def short_id(commit: int) -> str | None:
        found = ids.get(str(numbers[commit]))
        return found if isinstance(found, str) and _SHORT_ID.fullmatch(found) else None

    flagged = [(path, _fragility(entry.get("fragile"))) for path, entry in entries.items()]
    worst = sorted(
        ((path, each) for path, each in flagged if each and exists(path)), key=lambda each: -each[1].score
    )
    calibration = _mapping(extras.get("calibration"))
    thresholds = Thresholds(
        max(weights.floor.warn, _share(calibration.get("warn"))),
        max(weights.floor.strict, _share(calibration.get("strict"))),
    )
    return MinedAdvisor(table, weights, thresholds, dict(worst), short_id, exists)


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _share(value: object) -> float:
    return float(value) if isinstance(value, int | float) and 0 <= value <= 1 else 0


def _commits(gaps: object) -> Any:
    valid = gaps.split() if isinstance(gaps, str) and _GAPS.fullmatch(gaps) else []
    return np.array(valid, np.int64).cumsum()


def _fragility(value: object) -> Fragility | None:
    match value:
        case {"reason": str(reason), "score": score, "evidence": list(evidence)}:
            return Fragility(reason, _share(score), tuple(filter(None, map(_observation, evidence))))
    return None


def _observation(value: object) -> Observation | None:
    match value:
        case {"claim": str(claim), "command": str(command), "output": str(output)}:
            return Observation(claim, command, output)
    return None
