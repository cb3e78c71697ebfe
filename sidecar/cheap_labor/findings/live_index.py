"""One repository's word index, brought to the commit that is asked for in the background, and stored."""

import threading
from collections.abc import Callable
from contextlib import suppress

from cheap_labor.base import files, state_dirs, storage
from cheap_labor.base.errors import UserError
from cheap_labor.findings.word_index import EMPTY, TooMuchText, WordIndex
from cheap_labor.git.gateway import Git

_FILE = "words.npz"


def stored_index(git: Git) -> WordIndex:
    try:
        return WordIndex.from_bytes(storage.project_state(git.folder, _FILE).read_bytes())
    except OSError:
        return EMPTY


class LiveIndex:
    def __init__(self, git: Git, on_change: Callable[[], None]) -> None:
        """`on_change` is called, on any thread, when an index that someone gave up waiting for is ready."""
        self._git = git
        self._on_change = on_change
        self._index = EMPTY
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None
        self._failed_at: str | None = None
        self._is_too_large = False
        self._was_missed = False

    def at(self, commit: str, patience: float) -> WordIndex | None:
        """None if it isn't ready within `patience` seconds, or can't be made."""
        if self._index.commit != commit and commit != self._failed_at and not self._is_too_large:
            with self._lock:
                if self._worker is None or not self._worker.is_alive():
                    self._worker = threading.Thread(
                        target=self._work, args=[commit], name="words", daemon=True
                    )
                    self._worker.start()
                elif self._was_missed:
                    patience = patience if patience > 1 else 0  # a redraw doesn't wait for it again
                worker = self._worker
            worker.join(patience)
            self._was_missed = self._index.commit != commit and commit != self._failed_at
        index = self._index
        return index if index.commit == commit else None

    def _work(self, commit: str) -> None:
        is_first = self._index is EMPTY
        start = stored_index(self._git) if is_first else self._index
        try:
            self._index = start.at(self._git, commit)
        except (UserError, TooMuchText) as error:
            self._failed_at, self._is_too_large = commit, isinstance(error, TooMuchText)
            return
        if self._was_missed:
            self._on_change()
        if is_first and self._index is not start:
            with suppress(OSError):  # as in a read-only home
                state_dirs.make_folders()
                files.write_atomically(
                    storage.project_state(self._git.folder, _FILE), self._index.to_bytes(), 0o600
                )
