"""A diff that the user supplies: the files that it describes, and whether they are as it says."""

import os
from pathlib import Path

from cheap_labor.base.errors import UserError
from cheap_labor.diff.file_diff import Diff, paths_of
from cheap_labor.diff.mask import mask_diff
from cheap_labor.diff.parse import parse, parse_file, with_git_headers
from cheap_labor.diff.respell import has_prefix, respelled
from cheap_labor.files import diffs, text
from cheap_labor.git import diffs as git_diffs
from cheap_labor.git.objects import work_tree_blobs
from cheap_labor.project.project import Project
from cheap_labor.project.workdir import Workdir
from cheap_labor.review import scope
from cheap_labor.review.scope import UNSEEN, Digests


def bind_to_files(workdir: Workdir, supplied_text: str, cwd: Path) -> tuple[Diff, Digests]:
    """The diff, masked and with paths from the top of the project, and the content that it vouches for."""
    if not supplied_text.strip():
        return Diff(), {}
    project = workdir.project
    supplied = _SuppliedDiff(project, supplied_text)
    folder = supplied.starting_folder(Workdir(cwd, project).prefix)
    diff = supplied.respelled(folder)
    files = scope.digests(workdir.folder, filter(None, map(project.path_keys.key, paths_of(diff.files))))
    if not supplied.is_applied(folder):
        return mask_diff(diff), dict.fromkeys(files, UNSEEN)
    masked = diffs.mask_by_whole_files(project.require_git(), workdir, diff)
    return masked, files | dict.fromkeys(_edited_further(project, diff), UNSEEN)


class _SuppliedDiff:
    """A "folder" is where its paths may start from: "" for the top, or "path/" after `--relative`."""

    def __init__(self, project: Project, supplied_text: str) -> None:
        self._project = project
        self._diff = parse(with_git_headers(supplied_text.replace("\r\n", "\n")))
        if not self._diff.files:
            raise UserError("That is not a unified diff in UTF-8. Make one with `git diff --no-color`.")
        self._names = [file.new_path for file in self._diff.files]
        self._patch = _checkable_patch(supplied_text)

    def respelled(self, folder: str) -> Diff:
        return Diff([respelled(file, folder) for file in self._diff.files], self._diff.preamble)

    def starting_folder(self, working_folder: str) -> str:
        """Nothing in a diff says whether it was made with `--relative`, so it goes where it fits."""
        in_change = self._folders_in_change()
        usual = [each for each in sorted({"", working_folder}) if each in in_change or self._has_any(each)]
        fitting = self._where_applied(usual) or self._where_applied(in_change) or usual or [""]
        folder, *rivals = [each for each in fitting if each in in_change] or fitting
        if rivals:
            name = self._names[0]
            raise UserError(
                f"The diff's {name} could be {folder}{name} or {rivals[0]}{name}, so nothing was sent. "
                f"Make it without --relative, and review it from {self._project.root}."
            )
        return folder

    def is_applied(self, folder: str) -> bool:
        git = self._project.git
        if git is None:
            return False
        return git_diffs.is_applied(git, self._patch, folder, has_prefix=has_prefix(self._diff.files[0]))

    def _where_applied(self, folders: list[str]) -> list[str]:
        return [folder for folder in folders if self.is_applied(folder)]

    def _folders_in_change(self) -> list[str]:
        """The folders from which every path names a file of the current change."""
        changed, first = self._project.change().files, self._names[0]
        folders = (key.removesuffix(first) for key in changed if f"/{key}".endswith(f"/{first}"))
        return sorted(each for each in folders if all(each + name in changed for name in self._names))

    def _has_any(self, folder: str) -> bool:
        return any(os.path.lexists(self._project.root / folder / name) for name in self._names)


def _checkable_patch(supplied_text: str) -> bytes:
    """The text with its own line ends, less the binary files. `_edited_further` checks those by blob id."""
    diff = parse(supplied_text)
    pieces = [parse_file(diff.preamble), *diff.files]
    return text.encoded("".join(piece.render() for piece in pieces if not piece.is_content_left_out))


def _edited_further(project: Project, diff: Diff) -> list[str]:
    """The files that hold more than the diff shows, as after `git diff --cached`."""
    blobs = {}
    for file in diff.files:
        key = project.path_keys.key(file.new_path)
        if key and file.new_blob:
            blobs[key] = file.new_blob
    now = work_tree_blobs(project.require_git(), blobs)
    return [key for key, blob in now.items() if blob and not blob.startswith(blobs[key])]
