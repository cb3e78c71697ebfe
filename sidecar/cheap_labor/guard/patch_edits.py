"""Finds the real files that a patch's operations change, and the project that each is in."""

import functools
import os
from collections.abc import Iterator
from pathlib import Path

from cheap_labor.base import files, paths
from cheap_labor.git.gateway import find_root
from cheap_labor.guard.codex_patch import Operation
from cheap_labor.guard.judge import NewContent, ProposedEdit
from cheap_labor.project.project import Project
from cheap_labor.project.registry import Projects

_LARGEST_COMPARED = 16 << 20


def edits_by_project(
    projects: Projects, home: Project, cwd: Path, operations: list[Operation]
) -> list[tuple[Project, list[ProposedEdit]]]:
    """The patch's edits, by project. A file in a submodule or another repository is judged there."""

    @functools.cache
    def locate(folder: str) -> tuple[str, Project]:
        real = os.path.realpath(folder)
        top = find_root(Path(real))
        is_home = top is None or top == home.root
        return real, home if is_home else projects.open(Path(real))

    grouped: dict[Project, dict[str, ProposedEdit]] = {}
    for operation in operations:
        for place, result in _effects(operation, str(cwd)):
            folder, name = os.path.split(place)
            real, project = locate(folder)
            if key := paths.relative(project.root, os.path.join(real, name)):
                key = project.path_keys.tracked_spelling(key)
                grouped.setdefault(project, {})[key] = ProposedEdit(key, result)
    return [(project, list(edits.values())) for project, edits in grouped.items()]


def _effects(operation: Operation, cwd: str) -> Iterator[tuple[str, NewContent | None]]:
    """Each file that the operation really changes, with its new content if that can be known."""
    source = os.path.normpath(os.path.join(cwd, operation.path))
    target = os.path.normpath(os.path.join(cwd, operation.move_to)) if operation.move_to else source
    if operation.kind == "delete" or target != source:
        yield source, lambda: None
    if operation.kind == "delete" or (operation.is_context_only and target == source):
        return

    def before() -> bytes:
        return files.read_regular(Path(source), _LARGEST_COMPARED)

    def result() -> bytes:
        return operation.result(before() if operation.kind == "update" else b"")

    if (
        operation.kind == "add"
        and files.signature(source)
        and files.digest(Path(source)) == files.digest_of(result())
    ):
        return
    known = result if operation.chunks or operation.kind == "add" else None
    yield target, known
    if os.path.islink(target):
        yield os.path.realpath(target), known  # the write goes through the link
