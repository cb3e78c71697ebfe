"""Joins the two sources of evidence, workspace.json and git history, and says what is missing."""

import functools
import hashlib
import threading
from dataclasses import dataclass
from pathlib import Path

from cheap_labor.base import files, settings
from cheap_labor.evidence import artifact as artifacts
from cheap_labor.evidence.artifact import Artifact, UnreadableArtifact
from cheap_labor.evidence.rules import Rules
from cheap_labor.history.advice import Advisor
from cheap_labor.history.artifact_advisor import recorded_advisor
from cheap_labor.history.live import LiveHistory

_MOST_PROBLEMS_SHOWN = 3


@dataclass(frozen=True)
class Evidence:
    """All that is known about a repository. `unavailable` names what is missing, and why."""

    rules: Rules
    advisor: Advisor | None = None
    unavailable: str | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class ArtifactFile:
    """workspace.json as it is now: read, unreadable (`error`), or absent (`name` is None)."""

    root: Path
    name: str | None = None
    artifact: Artifact | None = None
    error: UnreadableArtifact | None = None

    @functools.cached_property
    def advisor(self) -> Advisor | None:
        if self.artifact is None:
            return None
        mined = self.artifact.generated
        return recorded_advisor(mined.pairs, mined.fragility, mined.extras, mined.file_index, self.root)

    @functools.cached_property
    def notes(self) -> tuple[str, ...]:
        problems = self.artifact.problems if self.artifact else []
        notes = [f"{self.name}: {str(problem)[:300]}" for problem in problems[:_MOST_PROBLEMS_SHOWN]]
        if left_out := len(problems[_MOST_PROBLEMS_SHOWN:]):
            notes.append(f"{self.name} has {left_out:,} more such problems; the editor lists them.")
        return tuple(notes)


class ArtifactCache:
    def __init__(self, root: Path, chosen: Path | None) -> None:
        self._root = root
        self._chosen = chosen
        self._cached: tuple[object, ArtifactFile] = (None, ArtifactFile(root))
        self._parsed_from: object = None
        self._lock = threading.Lock()

    def current(self) -> ArtifactFile:
        name = str(self._chosen) if self._chosen else artifacts.locate(self._root)
        if name is None:
            return ArtifactFile(self._root)
        path = self._root / name
        with self._lock:
            seen = files.signature(path, follow=True)
            if self._cached[0] != (name, seen):
                key = (name, seen) if files.is_settled(seen) else None
                self._cached = key, self._read(path, name, seen)
            return self._cached[1]

    def _read(self, path: Path, name: str, seen: files.Signature | None) -> ArtifactFile:
        """A file is read again until its times can be trusted, but parsed again only if it differs."""
        previous, self._parsed_from = self._parsed_from, None
        try:
            content = artifacts.read_bytes(path, name)
            source = name, seen, hashlib.sha256(content).digest()
            file = self._cached[1]
            if source != previous:
                file = ArtifactFile(self._root, name, artifacts.parse(content, name, self._root))
        except UnreadableArtifact as error:
            return ArtifactFile(self._root, name, error=error)
        self._parsed_from = source
        return file


def gather(file: ArtifactFile, history: LiveHistory | None, as_of: str | None = None) -> Evidence:
    """With `as_of`, history ends at that commit."""
    state = history.status.state if history else None
    live = history.advisor_at(as_of) if history else None
    advisor = live if live and state != "shallow" else file.advisor or live
    lack = history.status.note if history else f"{file.root} is not in a git repository."
    notes = [*file.notes, *settings.problems()]
    unavailable = None
    if file.error:
        unavailable = f"{file.error} Until then the team's rules aren't checked."
    elif file.artifact is None and advisor is None:
        unavailable = f"there is no {artifacts.LOCATION}, and no usable history. {lack}"
    if file.name is None and (misplaced := artifacts.misplaced(file.root)):
        notes.append(misplaced)
    if (state in ("mining", "failed") and not live) or (state == "shallow" and not file.advisor):
        notes += [] if unavailable and lack in unavailable else [lack]
    return Evidence(file.artifact.rules if file.artifact else Rules(), advisor, unavailable, tuple(notes))
