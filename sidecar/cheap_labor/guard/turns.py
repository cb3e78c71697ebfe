"""What one turn of an agent really changed, however it wrote the files."""

import threading
import time
from collections import OrderedDict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from cheap_labor.base import files, paths
from cheap_labor.git import log
from cheap_labor.project.baseline import Baseline
from cheap_labor.project.change import Change
from cheap_labor.project.project import Project

_MOST_SESSIONS = 200


@dataclass
class AgentTurn:
    """`before` holds the digests of files as the turn found them.

    Once `baseline` is set, it holds every file that was uncommitted then. `saved` holds the digests of
    files as the human saved them in the editor meanwhile, and `patched` the files that the agent patched.
    """

    id: str
    before: dict[str, str | None] = field(default_factory=dict)
    saved: dict[str, str | None] = field(default_factory=dict)
    patched: set[str] = field(default_factory=set)
    baseline: Baseline | None = None
    started: float = field(default_factory=time.time)

    def note_files(self, project: Project, keys: Collection[str]) -> None:
        """Remembers these files as they are. Call it before an edit whose files are known."""
        self.patched.update(keys)
        if self.baseline is None:
            self._note(project, keys)

    def note_everything(self, project: Project) -> None:
        """Remembers every uncommitted file. Call it before anything that could write any file."""
        if self.baseline is None:
            change = project.change()
            self._note(project, change.uncommitted)
            self.baseline = change.baseline

    def changed(self, project: Project, change: Change) -> list[str]:
        """The part of the current change that this turn made, and then the files that it put back."""
        touched = {key for key, digest in self.before.items() if files.digest(project.root / key) != digest}
        if self.baseline and project.git:
            others = set(change.uncommitted)
            then, now = self.baseline.head, change.baseline.head
            if then and now and then != now:
                # Only commits made in this turn: a checkout brings other people's.
                others.update(log.paths_committed_since(project.git, then, now, self.started))
            touched |= others - self.before.keys()
        humans = {key for key, digest in self.saved.items() if files.digest(project.root / key) == digest}
        touched -= humans - self.patched
        return [key for key in change.files if key in touched] + sorted(touched - change.files.keys())

    def _note(self, project: Project, keys: Iterable[str]) -> None:
        self.before |= {key: files.digest(project.root / key) for key in keys if key not in self.before}


@dataclass
class AgentSession:
    """One agent's conversation in one project. `briefed` holds the files whose partners it was told."""

    project: Project
    turn: AgentTurn
    briefed: set[str] = field(default_factory=set)


class AgentSessions:
    def __init__(self) -> None:
        self._sessions: OrderedDict[str, dict[str, AgentSession]] = OrderedDict()
        self._lock = threading.Lock()

    def enter(
        self, session_id: str, turn_id: str, project: Project, *, new_turn: bool = False
    ) -> AgentSession:
        with self._lock:
            by_root = self._sessions[session_id] = self._sessions.pop(session_id, {})
            if len(self._sessions) > _MOST_SESSIONS:
                self._sessions.popitem(last=False)
            session = by_root.setdefault(str(project.root), AgentSession(project, AgentTurn(turn_id)))
            session.project = project
            # A prompt that steers a running turn carries that turn's id.
            if session.turn.id != turn_id or (new_turn and not turn_id):
                session.turn = AgentTurn(turn_id)
            return session

    def note_editor_save(self, file: Path) -> None:
        with self._lock:
            sessions = [each for by_root in self._sessions.values() for each in by_root.values()]
        concerned = [
            (each, key) for each in sessions if (key := paths.relative(each.project.root, str(file)))
        ]
        digest = files.digest(file) if concerned else None
        for session, key in concerned:
            session.turn.saved = {**session.turn.saved, key: digest}

    def in_turn(self, session_id: str, turn_id: str) -> list[AgentSession]:
        with self._lock:
            return [each for each in self._sessions.get(session_id, {}).values() if each.turn.id == turn_id]
