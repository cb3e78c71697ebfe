"""The `generated` section, read strictly: a bad key or entry is reported and never repaired."""

import re
from dataclasses import dataclass, field
from typing import Any

from cheap_labor.evidence import keys
from cheap_labor.evidence.problems import Location, Problem
from cheap_labor.history.artifact_advisor import RecordedFragility, RecordedPair

_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


@dataclass
class Generated:
    file_index: dict[str, Any] = field(default_factory=dict)
    frameworks: dict[str, str | bool] = field(default_factory=dict)
    pairs: list[RecordedPair] = field(default_factory=list)
    fragility: list[RecordedFragility] = field(default_factory=list)
    extras: dict[str, Any] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


def read_generated(section: Any) -> Generated:
    found = Generated()
    if not isinstance(section, dict):
        found.problems.append(Problem(("generated",), "should be an object"))
        return found
    _read_file_index(section.get("fileIndex"), found)
    _read_frameworks(section.get("frameworkManifest"), found)
    _read_pairs(section, found)
    for number, entry in enumerate(_list(section, "fragility", found)):
        _read_fragility(entry, ("generated", "fragility", number), found)
    if isinstance(extras := section.get("x-cheap-labor"), dict):
        found.extras = extras
    return found


def _read_file_index(index: Any, found: Generated) -> None:
    if isinstance(index, list):
        names = (entry.get("path") if isinstance(entry, dict) else entry for entry in index)
        index = {name: {} for name in names if isinstance(name, str)}
    if isinstance(index, dict) and keys.are_plain(index):
        found.file_index = index
    elif isinstance(index, dict):
        for key, value in index.items():
            if _is_key(key, ("generated", "fileIndex", key), found):
                found.file_index[key] = value


def _read_frameworks(manifest: Any, found: Generated) -> None:
    if isinstance(manifest, list):
        entries = (entry for entry in manifest if isinstance(entry, dict))
        named = [(entry.get("name", entry.get("framework")), entry.get("version")) for entry in entries]
    elif isinstance(manifest, dict):
        named = list(manifest.items())
    else:
        return
    for name, version in named:
        if isinstance(name, str):
            found.frameworks[name] = version if isinstance(version, str) else True


def _read_pairs(section: dict[str, Any], found: Generated) -> None:
    for number, entry in enumerate(_list(section, "coChange", found)):
        location = ("generated", "coChange", number)
        if fault := _pair_fault(entry):
            found.problems.append(Problem(location, f"is skipped, as {fault}"))
        elif all(_is_key(key, location, found) for key in entry["files"]):
            first, second = entry["files"]
            counts = entry.get("support"), entry["occurrences"], entry.get("rate")
            found.pairs.append(RecordedPair(first, second, *counts, entry.get("generated")))
    has_rates = any(pair.support is None for pair in found.pairs)
    has_counts = any(pair.support is not None for pair in found.pairs)
    if has_rates and has_counts:
        found.problems.append(
            Problem(("generated", "coChange"), "mixes `rate` and `support`, so it is skipped")
        )
        found.pairs = []
    elif has_counts and not _COMMIT_ID.fullmatch(str(section.get("basisRevision"))):
        found.problems.append(Problem(("generated", "basisRevision"), "should be a full commit id"))


def _pair_fault(entry: Any) -> str | None:
    if not isinstance(entry, dict) or not isinstance(entry.get("files"), list) or len(entry["files"]) != 2:
        return "it doesn't name two files"
    if ("rate" in entry) == ("support" in entry):
        return "it needs exactly one of `support` and `rate`"
    if not _is_count(entry.get("occurrences")):
        return "`occurrences` is not a count"
    if "rate" in entry:
        is_legacy = _is_share(entry["rate"]) and isinstance(entry.get("generated"), bool)
        return None if is_legacy else "`rate` must be from 0 to 1, and needs `generated` beside it"
    if not _is_count(entry["support"]) or entry["occurrences"] < max(1, entry["support"]):
        return "`support` must be a count, and `occurrences` at least that and at least 1"
    return None


def _read_fragility(entry: Any, location: Location, found: Generated) -> None:
    fields = entry if isinstance(entry, dict) else {}
    changes, reverts, score = (
        fields.get(name, -1) for name in ("changeCount", "revertCount", "fragilityScore")
    )
    if not (_is_count(changes) and _is_count(reverts) and _is_share(score)):
        found.problems.append(Problem(location, "is skipped, as its counts or its score are not valid"))
    elif _is_key(fields.get("file"), location, found):
        excluded = fields.get("excluded") is True
        found.fragility.append(RecordedFragility(fields["file"], changes, reverts, score, excluded))


def _list(section: dict[str, Any], name: str, found: Generated) -> list[Any]:
    if isinstance(entries := section.get(name, []), list):
        return entries
    found.problems.append(Problem(("generated", name), "should be a list"))
    return []


def _is_key(key: Any, location: Location, found: Generated) -> bool:
    fault = keys.fault(key) if isinstance(key, str) else "it is not text"
    if fault:
        found.problems.append(Problem(location, f"the path {key!r} matches nothing, as {fault}"))
    return not fault


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**31


def _is_share(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= 1
