"""Joins the two sources of evidence, workspace.json and git history, and says what is missing."""

import functools
import hashlib
import threading
from dataclasses import dataclass
from pathlib import Path

from cheap_labor.base import files, settings
from cheap_labor.base.stat_cache import StatCache
from cheap_labor.evidence import artifact as artifacts
from cheap_labor.evidence.artifact import Artifact, ForeignArtifact, UnreadableArtifact
from cheap_labor.evidence.rules import Rules
from cheap_labor.history.advice import Advisor
from cheap_labor.history.artifact_advisor import recorded_advisor
from cheap_labor.history.live import LiveHistory

_MOST_PROBLEMS_SHOWN = 3


@dataclass(frozen=True)
class Evidence:
    """All that is known about a repository. `unavailable` names what is missing, and why.

    `is_mining` is true while history gives no advice because it is still being read.
    """

    rules: Rules
    advisor: Advisor | None = None
    unavailable: str | None = None
    notes: tuple[str, ...] = ()
    is_mining: bool = False
    # Why history gives no advice, where `notes` say so.
    history_note: str | None = None


@dataclass(frozen=True)
class ArtifactFile:
    """workspace.json as it is now: read, unreadable (`error`), or absent (`name` is None).

    Another tool's file counts as absent, and `foreign` says so.
    """

    root: Path
    name: str | None = None
    artifact: Artifact | None = None
    error: UnreadableArtifact | None = None
    foreign: str | None = None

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
        self._cache: StatCache[ArtifactFile] = StatCache(follow_links=True)
        self._last_parsed: tuple[object, ArtifactFile] | None = None
        self._lock = threading.Lock()

    def current(self) -> ArtifactFile:
        name = str(self._chosen) if self._chosen else artifacts.locate(self._root)
        if name is None:
            return ArtifactFile(self._root)
        path = self._root / name
        with self._lock:
            return self._cache.get([path], lambda: self._read(path, name), key=name)

    def _read(self, path: Path, name: str) -> ArtifactFile:
        """A file is read again until its times can be trusted, but parsed again only if it differs."""
        signature = files.signature(path, follow=True)
        try:
            content = artifacts.read_bytes(path, name)
            source = name, signature, hashlib.sha256(content).digest()
            if self._last_parsed is None or self._last_parsed[0] != source:
                artifact = artifacts.parse(content, name, self._root)
                self._last_parsed = source, ArtifactFile(self._root, name, artifact)
        except ForeignArtifact as error:
            return ArtifactFile(self._root, foreign=str(error))
        except UnreadableArtifact as error:
            self._last_parsed = None
            return ArtifactFile(self._root, name, error=error)
        return self._last_parsed[1]


def gather(file: ArtifactFile, history: LiveHistory | None, as_of: str | None = None) -> Evidence:
    """With `as_of`, history ends at that commit."""
    if history:
        status = history.status
        state, history_note, live = status.state, status.note, history.advisor_at(as_of)
    else:
        state, history_note, live = None, f"{file.root} is not in a git repository.", None
    # What workspace.json recorded beats the little that a shallow clone shows.
    advisor = (file.advisor or live) if state == "shallow" else (live or file.advisor)

    unavailable = None
    if file.error:
        unavailable = f"{file.error} Until then the team's rules aren't checked."
    elif file.foreign and advisor is None:
        unavailable = f"there is no usable history. {history_note} {file.foreign}"
    elif file.artifact is None and advisor is None:
        unavailable = f"there is no {artifacts.LOCATION}, and no usable history. {history_note}"

    notes = [*file.notes, *settings.problems()]
    if file.name is None and (misplaced := artifacts.misplaced(file.root)):
        notes.append(misplaced)
    lacks_history = (state in ("mining", "failed") and not live) or (state == "shallow" and not file.advisor)
    is_said_already = unavailable and history_note in unavailable
    said = history_note if lacks_history and not is_said_already else None
    if said:
        notes.append(said)
    rules = file.artifact.rules if file.artifact else Rules()
    return Evidence(rules, advisor, unavailable, tuple(notes), state == "mining" and not live, said)
