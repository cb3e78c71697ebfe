"""Finds project folders by a rough name, and makes new ones."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from rapidfuzz import fuzz, utils

from cheap_labor.consent import grants
from cheap_labor.git.gateway import create_repository

_MARKERS = {
    ".git",
    ".agents",
    "package.json",
    "pyproject.toml",
    "Cargo.toml",
    "go.mod",
    "pom.xml",
    "Makefile",
}
_NEVER_ENTERED = {"node_modules", "Library", "Applications", "Pictures", "Music", "Movies", "snap", "venv"}
_DEPTH = 4
_SECONDS = 3.0
_LEAST_SCORE = 70


def find_allowed(query: str) -> list[Path]:
    """The allowed projects, best first. A query that is a path is searched below, or beside, that path."""
    query = query.strip()
    tops = grants.allowed_folders()
    if query.startswith(("~", "/")):
        place = Path(os.path.realpath(os.path.expanduser(query.replace("\0", ""))))
        top, query = place.parent, place.name
        if os.path.isdir(place):
            top, query = place, ""
        tops = [top] if grants.covering(top) else [each for each in tops if each.is_relative_to(top)]
    return [folder for folder in _ranked(query, tops) if grants.covering(folder)]


def find_for_human(name: str) -> list[Path]:
    """The projects in home too, best first. Only the human may be shown these."""
    return _ranked(name, [*grants.allowed_folders(), Path.home()])


def create(folder: Path) -> None:
    folder.mkdir(parents=True)
    create_repository(folder)


def _ranked(query: str, tops: list[Path]) -> list[Path]:
    scores = {folder: _score(query, folder) for folder in _projects(tops)}
    ranked = sorted(
        scores, key=lambda folder: (-scores[folder], not grants.covering(folder), len(folder.name), folder)
    )
    return [folder for folder in ranked if scores[folder] >= _LEAST_SCORE]


def _score(query: str, folder: Path) -> float:
    name = "/".join(folder.parts[-query.count("/") - 1 :])
    return fuzz.WRatio(query, name, processor=utils.default_process) if query else 100


def _projects(tops: list[Path]) -> Iterator[Path]:
    """Breadth first, so that the time limit cuts off only the deepest folders."""
    deadline = time.monotonic() + _SECONDS
    allowed, level, seen = grants.allowed_folders(), [top.resolve() for top in tops], set[Path]()
    for _ in range(_DEPTH + 1):
        below = []
        for folder in level:
            if folder in seen or time.monotonic() > deadline:
                continue
            seen.add(folder)
            _, folders, names = next(os.walk(folder), ("", [], []))
            is_project = folder != Path.home().resolve() and not _MARKERS.isdisjoint(folders + names)
            if is_project or folder in allowed:
                yield folder
            if not is_project:
                entered = (folder / name for name in folders if name[0] != "." and name not in _NEVER_ENTERED)
                below += [each for each in entered if not each.is_symlink()]
        level = below
