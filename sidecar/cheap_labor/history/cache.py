"""Keeps what was mined between runs. A cache that can't be read is simply mined again."""

import io
import zipfile
from dataclasses import fields
from pathlib import Path

import numpy as np

from cheap_labor.base import files, places, storage
from cheap_labor.base.git import join_paths, split_paths
from cheap_labor.history.journal import EMPTY, Journal

_VERSION = 1


def location(root: Path) -> Path:
    return storage.project_state(root, f"history-{_VERSION}.npz")


def save(root: Path, journal: Journal) -> None:
    arrays = {each.name: getattr(journal, each.name) for each in fields(journal)}
    arrays["names"] = np.frombuffer(join_paths(journal.names), np.uint8)
    content = io.BytesIO()
    np.savez(content, **arrays)
    places.make_folders()
    files.write_atomically(location(root), content.getvalue(), 0o600)


def load(root: Path) -> Journal:
    try:
        with np.load(location(root)) as stored:
            arrays = dict(stored)
        return Journal(**{**arrays, "names": split_paths(arrays["names"].tobytes())})
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        return EMPTY
