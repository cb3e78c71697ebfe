"""A diff that the user supplies: the files that it describes, and whether they are as it says."""

import os
import re
from pathlib import Path

from cheap_labor.base.errors import UserError
from cheap_labor.files import diffs
from cheap_labor.git.gateway import GitError
from cheap_labor.project.change import work_tree_blobs
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.mask import FILE_SECTION, redact_diff
from cheap_labor.review import diff_paths, scope
from cheap_labor.review.scope import UNSEEN, Digests

_BINARY = re.compile(r"^Binary files .* differ\r?$", re.MULTILINE)
_NEW_BLOB = re.compile(r"^index \w+\.\.(\w+)", re.MULTILINE)


def bound(workdir: Workdir, diff: str, cwd: Path) -> tuple[str, Digests]:
    """The diff, masked and with paths from the top of the project, and the content that it vouches for."""
    if not diff.strip():
        return "", {}
    supplied = _Diff(workdir, diff)
    folder = supplied.starting_folder(Workdir(cwd, workdir.project).prefix)
    text = supplied.respelled(folder)
    named = [path for section in scope.sections(text) for path in scope.paths_in(section)]
    files = scope.digests(workdir.folder, filter(None, map(workdir.project.path_keys.key, named)))
    if not supplied.is_applied(folder):
        return redact_diff(text), dict.fromkeys(files, UNSEEN)
    masked = diffs.masked_diff(workdir.project.require_git(), workdir, text)
    return masked, files | dict.fromkeys(_edited_further(workdir, text), UNSEEN)


class _Diff:
    """A "folder" is where its paths may start from: "" for the top, or "path/" after `--relative`."""

    def __init__(self, workdir: Workdir, text: str) -> None:
        self._project = workdir.project
        self._text = text
        self._preamble, self._sections = diff_paths.split(text)
        if not self._sections:
            raise UserError("That is not a unified diff in UTF-8. Make one with `git diff --no-color`.")
        self._names = [section.new for section in self._sections]

    def respelled(self, folder: str) -> str:
        return self._preamble + "".join(section.respelled(folder) for section in self._sections)

    def starting_folder(self, working_folder: str) -> str:
        """Nothing in a diff says whether it was made with `--relative`, so it goes where it fits."""
        touched = self._folders_changed_so()
        usual = [each for each in sorted({"", working_folder}) if each in touched or self._has_any(each)]
        fitting = [*filter(self.is_applied, usual)] or [*filter(self.is_applied, touched)] or usual or [""]
        folder, *rivals = [each for each in fitting if each in touched] or fitting
        if rivals:
            name = self._names[0]
            raise UserError(
                f"The diff's {name} could be {folder}{name} or {rivals[0]}{name}, so nothing was sent. "
                f"Make it without --relative, and review it from {self._project.root}."
            )
        return folder

    def is_applied(self, folder: str) -> bool:
        """Git can't tell for a binary file, whose blob's id is compared instead."""
        if self._project.git is None:
            return False
        pieces = (piece for piece in FILE_SECTION.split(self._text) if not _BINARY.search(piece))
        patch = "".join(pieces).encode(errors="surrogateescape")
        check = ("apply", "--reverse", "--check", "--ignore-whitespace", f"--directory={folder}")
        try:
            self._project.git.run(*check, "-p1" if self._sections[0].has_prefix else "-p0", stdin=patch)
        except GitError:
            return False
        return True

    def _folders_changed_so(self) -> list[str]:
        """Those from which every path names a file of the current change."""
        changed, first = self._project.change().files, self._names[0]
        folders = (key.removesuffix(first) for key in changed if f"/{key}".endswith(f"/{first}"))
        return sorted(each for each in folders if all(each + name in changed for name in self._names))

    def _has_any(self, folder: str) -> bool:
        return any(os.path.lexists(self._project.root / folder / name) for name in self._names)


def _edited_further(workdir: Workdir, diff: str) -> list[str]:
    """The files that hold more than the diff shows, as after `git diff --cached`."""
    blobs = {}
    for section in scope.sections(diff):
        key, blob = workdir.project.path_keys.key(scope.paths_in(section)[-1]), _NEW_BLOB.search(section)
        if key and blob:
            blobs[key] = blob[1]
    now = work_tree_blobs(workdir.project.require_git(), blobs)
    return [key for key, blob in now.items() if blob and not blob.startswith(blobs[key])]
