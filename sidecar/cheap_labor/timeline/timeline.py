"""Each project's one timeline, opened on first use and let go when long unused."""

import math
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from cheap_labor.base import files, storage
from cheap_labor.base.errors import UserError, log
from cheap_labor.git.gateway import find_root
from cheap_labor.process import lifeline
from cheap_labor.process.reaper import GRACE_SECONDS
from cheap_labor.timeline import adoption, budget, database, stores
from cheap_labor.timeline.authorship import OpenStep
from cheap_labor.timeline.database import DamagedStore
from cheap_labor.timeline.ledger import Ledger

_UNUSED_SECONDS = 15 * 60
_MOST_OPEN = 4


class Timeline:
    def __init__(self, root: Path, timeline_at: Callable[[Path], "Timeline"] | None = None) -> None:
        """`timeline_at` gives the timelines of the projects inside `root`, which this one takes over."""
        self.root = root
        self._timeline_at = timeline_at or Timeline
        self._adopted_by: Timeline | None = None
        self.last_used = time.monotonic()
        self._running: list[OpenStep] = []
        self._vouched: dict[object, set[str]] = {}
        self._ledger: Ledger | None = None
        self._inode: int | None = None
        self._lock = threading.Lock()

    @property
    def is_open(self) -> bool:
        return self._ledger is not None

    @contextmanager
    def opened(self) -> Iterator[Ledger]:
        """For one thread at a time. What the block recorded is kept even if it then refuses."""
        with self._lock:
            if self._adopted_by is None:
                yield from self._transaction()
                return
        with self._adopted_by.opened() as ledger:
            yield ledger

    @contextmanager
    def collecting_vouched(self) -> Iterator[set[str]]:
        """The files that the human is known to write, or to have written, while the block runs."""
        key = object()
        try:
            yield self._vouched.setdefault(key, set())
        finally:
            del self._vouched[key]

    def vouch_for(self, files: Collection[str]) -> None:
        for collected in list(self._vouched.values()):
            collected.update(files)

    def note_editor_save(self, file: Path) -> None:
        self.vouch_for([str(file)])
        if self._running:
            with self.opened() as ledger:
                ledger.note_editor_save(str(file))

    def read(self, content: str, largest: int) -> bytes:
        """A saved version, for the human to see."""
        with self.opened() as ledger:
            size = ledger.contents.size(content)
            if size is None or size > largest:
                raise UserError("This version is too large to show, or is no longer kept.")
            return ledger.contents.read(content)

    def abandon(self, running: OpenStep) -> None:
        """For a step whose end couldn't be recorded. The next opening closes it."""
        with self._lock:
            if running in self._running:
                self._running.remove(running)
                self._close()

    def noting_a_crash(self) -> AbstractContextManager[None]:
        """If the sidecar dies in this block, the moment is kept, to tell whose the later changes are."""
        return lifeline.run_if_killed(["touch", str(self._death_marker)])

    def release(self) -> None:
        """Frees its memory, unless it is in use."""
        if self._lock.acquire(blocking=False):
            try:
                if not self._running:
                    self._close()
            finally:
                self._lock.release()

    @property
    def _death_marker(self) -> Path:
        return storage.project_state(self.root, "died")

    def _transaction(self) -> Iterator[Ledger]:
        self.last_used = time.monotonic()
        try:
            ledger = self._open()
            try:
                yield ledger
            except UserError:
                ledger.db.commit()
                raise
            ledger.db.commit()
        except UserError:
            raise
        except BaseException as error:
            self._close()  # what is in memory is ahead of what was stored
            if isinstance(error, sqlite3.Error):
                raise self._explained(error) from error
            raise
        self._keep_within_budget(ledger)

    def _adopt_inner(self, connection: sqlite3.Connection) -> None:
        for inner in map(self._timeline_at, stores.roots_inside(self.root)):
            with inner._lock:
                if inner._running:
                    raise UserError(f"A command is at work in {inner.root}. Try again when it has ended.")
                inner._open()  # which recovers it, or sets it aside
                inner._close()
                adoption.adopt(connection, inner.root)
                inner._adopted_by = self

    def _open(self) -> Ledger:
        seen = files.signature(database.file_of(self.root))
        if self._ledger and seen and seen.inode == self._inode:
            return self._ledger
        self._close()
        try:
            return self._connect()
        except sqlite3.Error as error:
            if not database.is_damage(error):
                raise
            self._explained(error)
            return self._connect()

    def _connect(self) -> Ledger:
        connection = database.connect(self.root)
        try:
            self._adopt_inner(connection)
            ledger = Ledger(connection, self._running)
            if ledger.log.left_open():
                ledger.recover(self._moment_of_death())
                connection.commit()
        except BaseException:
            connection.close()
            raise
        self._death_marker.unlink(missing_ok=True)
        self._ledger, self._inode = ledger, database.file_of(self.root).stat().st_ino
        return ledger

    def _moment_of_death(self) -> float:
        """When the last sidecar's commands were over. After a power cut there is no marker."""
        import psutil

        if marker := files.signature(self._death_marker):
            over = marker.mtime_ns / 1e9 + 1.5 * GRACE_SECONDS
            time.sleep(min(max(0, over - time.time()), 2 * GRACE_SECONDS))
            return over
        stored = files.signature(f"{database.file_of(self.root)}-wal")
        is_rebooted = stored is not None and stored.mtime_ns / 1e9 < psutil.boot_time()
        return psutil.boot_time() if is_rebooted else math.inf

    def _close(self) -> None:
        if self._ledger:
            with suppress(sqlite3.Error):
                self._ledger.db.close()
        self._ledger = None

    def _explained(self, error: sqlite3.Error) -> UserError:
        """A damaged file is set aside, and the timeline starts afresh."""
        if not database.is_damage(error):
            return database.explained(self.root, error)
        aside = database.set_aside(self.root)
        self._running.clear()
        log().warning("the timeline of %s was damaged, and is kept as %s", self.root, aside)
        return DamagedStore(
            f"The timeline was damaged, and is kept as {aside}. Try again to start a new one."
        )

    def _keep_within_budget(self, ledger: Ledger) -> None:
        try:
            if budget.is_exceeded(ledger.db) and (steps := ledger.log.oldest_first()):
                budget.trim(ledger.db, ledger.contents, steps, [each.step for each in self._running])
        except sqlite3.Error as error:
            log().warning("old steps of %s weren't dropped: %s", self.root, error)
            self._close()


class Timelines:
    """A chat on a subfolder or a submodule shares the timeline of the project around it."""

    def __init__(self) -> None:
        self._by_root: dict[Path, Timeline] = {}

    def of(self, folder: Path) -> Timeline:
        root = database.root_holding(folder) or find_root(folder) or folder
        timeline = self._at(root)
        timeline.last_used = time.monotonic()
        if not timeline.is_open:
            self.release_unused()
        return timeline

    def note_editor_save(self, file: Path) -> None:
        for timeline in list(self._by_root.values()):
            timeline.note_editor_save(file)

    def release_unused(self) -> None:
        held = [each for each in list(self._by_root.values()) if each.is_open]
        for rank, timeline in enumerate(sorted(held, key=lambda each: -each.last_used)):
            if rank >= _MOST_OPEN or time.monotonic() - timeline.last_used > _UNUSED_SECONDS:
                timeline.release()

    def close(self) -> None:
        for timeline in list(self._by_root.values()):
            timeline.release()

    def _at(self, root: Path) -> Timeline:
        return self._by_root.setdefault(root, Timeline(root, self._at))
