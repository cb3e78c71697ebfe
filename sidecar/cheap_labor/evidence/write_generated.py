"""Writes `.agents/workspace.json` from the repository's files and history."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from cheap_labor import __version__
from cheap_labor.base import files, paths
from cheap_labor.base.errors import UserError
from cheap_labor.evidence import artifact, keys
from cheap_labor.evidence.frameworks import framework_manifest
from cheap_labor.evidence.rewrite import Existing, read_existing
from cheap_labor.git import ancestry, log
from cheap_labor.git.gateway import Git
from cheap_labor.git.listings import deleted_paths, index_paths
from cheap_labor.history import cache, gitlog
from cheap_labor.history.advice import FEWEST_COMMITS
from cheap_labor.history.export import KEY
from cheap_labor.history.live import thin_note
from cheap_labor.history.summary import Summary, summarise

_STAMPS = ("generatedAt", "by")


@dataclass(frozen=True)
class GenerateResult:
    generated: dict[str, Any]
    outdated: list[str]  # the parts of the file that differed; none if it was up to date
    notes: list[str]


def generate(
    git: Git, *, write: bool, in_use: str | None = None, report: Callable[[float], None] = lambda share: None
) -> GenerateResult:
    """`in_use` is the artifact that the guard reads, if there is one."""
    target = git.folder / paths.contained(git.folder, artifact.LOCATION)
    if in_use and os.path.isabs(in_use) and os.path.realpath(in_use) != os.path.realpath(target):
        raise UserError(
            f"Only {artifact.LOCATION} is generated, and WORKSPACE_JSON_PATH has {in_use} read in its place. "
            "Move that file there, and unset the variable."
        )
    before = read_existing(git.folder)
    indexed, notes = _tracked_files(git)
    basis = _basis(git)
    summary = None
    if gitlog.shallow_marker(git).exists():
        _protect_evidence(before, "this clone is shallow. Run `git fetch --unshallow` first")
        notes.append("This clone is shallow, so history was left out. `git fetch --unshallow` brings it.")
    else:
        summary = summarise(git, cache.read_journal(git, basis, report), indexed) if basis else None
        commits = summary.commits if summary else 0
        if commits < FEWEST_COMMITS:
            notes.append(thin_note(commits))
            if not git.commit_id(str(before.generated.get("basisRevision"))):
                _protect_evidence(before, "this repository lacks that history. Run this in a full clone")

    generated: dict[str, Any] = {
        "specVersion": "0.4",
        "generatedAt": _time_of(git, basis),
        "by": {"name": "cheap-labor", "version": __version__},
    }
    if basis:
        generated["basisRevision"] = basis
    generated["frameworkManifest"] = framework_manifest(git.folder, indexed)
    generated["fileIndex"] = {path: {} for path in indexed}
    if summary:
        _add_history(generated, summary)
    generated |= {
        key: value for key, value in before.generated.items() if key.startswith("x-") and key != KEY
    }

    outdated = _differences(before, generated)
    if outdated and write:
        # Mining takes a while, and someone may have saved a rule meanwhile.
        files.write_atomically(target, read_existing(git.folder).with_generated(generated))
        if before.name not in (None, artifact.LOCATION):
            notes.append(f"The rules were copied from {before.name}, which is no longer read. Delete it.")
    if before.name is None and (advice := artifact.misplaced(git.folder)):
        notes.append(advice)
    if advice := artifact.unshared(git, artifact.LOCATION):
        notes.append(advice)
    return GenerateResult(generated, outdated, notes)


def _tracked_files(git: Git) -> tuple[list[str], list[str]]:
    """The index's files, sorted, and a note for any that the standard can't name."""
    tracked = set(index_paths(git)[0]) - {artifact.LOCATION, *deleted_paths(git)}
    indexed, notes = [], []
    for path in sorted(tracked):
        if os.fsencode(path).decode(errors="replace") != path:
            shown = os.fsencode(path).decode(errors="backslashreplace")
            raise UserError(f"The name of {shown} is not UTF-8, so workspace.json can't hold it. Rename it.")
        if fault := keys.fault(path):
            notes.append(f"{path} was left out: the standard can't name it, as {fault}.")
        else:
            indexed.append(path)
    return indexed, notes


def _basis(git: Git) -> str | None:
    """The latest commit that changed more than the artifact, so that committing it doesn't outdate it."""
    head = git.commit_id("HEAD")
    if head is None:
        return None
    return ancestry.latest_changing_more_than(git, head, artifact.LOCATION) or head


def _time_of(git: Git, basis: str | None) -> str:
    """The basis's own time, so that every clone writes the same bytes."""
    seconds = log.commits_named(git, [basis])[0].time if basis else None
    moment = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(min(seconds, 1 << 37), UTC)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _protect_evidence(before: Existing, reason: str) -> None:
    if any(before.generated.get(key) for key in ("coChange", "fragility", KEY)):
        raise UserError(f"{before.name} holds mined evidence and was left as it is, since {reason}.")


def _add_history(generated: dict[str, Any], summary: Summary) -> None:
    generated["coChange"] = [
        {"files": [pair.first, pair.second], "support": pair.support, "occurrences": pair.occurrences}
        for pair in summary.pairs
    ]
    generated["fragility"] = [
        {
            "file": entry.path,
            "changeCount": entry.changes,
            "revertCount": entry.reverts,
            "revertRate": round(entry.reverts / entry.changes, 4),
            "fragilityScore": entry.score,
            "excluded": entry.excluded,
        }
        for entry in summary.fragility
    ]
    for path, entry in summary.entries.items():
        generated["fileIndex"][path][KEY] = entry
    if summary.extras:
        generated[KEY] = summary.extras


def _differences(before: Existing, generated: dict[str, Any]) -> list[str]:
    if not before.is_standard or any(stamp not in before.generated for stamp in _STAMPS):
        return ["the whole file"]
    names = dict.fromkeys([*generated, *before.generated])
    return [
        name for name in names if name not in _STAMPS and generated.get(name) != before.generated.get(name)
    ]
