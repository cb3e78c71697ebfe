"""Makes masked diffs: of two contents, of the work tree, and of whatever git compares."""

import os
from contextlib import suppress

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import one_line
from cheap_labor.diff.file_diff import Diff, FileDiff
from cheap_labor.diff.mask import mask_file
from cheap_labor.diff.parse import parse, parse_file
from cheap_labor.files import moves, text
from cheap_labor.files.hunks import FileVersion, hunks
from cheap_labor.git import diffs as git_diffs
from cheap_labor.git.gateway import Git
from cheap_labor.project.change import Change
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.find import find_secrets
from cheap_labor.redaction.mask import Masked, redact

_LARGEST = 8 << 20
_LARGEST_NEW_FILE = 1 << 20
_CONTEXT = 3


class DiffTooLarge(UserError):
    """The diff is larger than anything that reads one would take."""


def between(
    path: str, before: bytes | None, after: bytes | None, context: int = _CONTEXT, *, masked: bool = True
) -> Masked:
    """The diff of two contents, as text. None stands for a file that doesn't exist.

    Only the human is shown a diff that isn't `masked`: a mask could hide code from an approval.
    """
    return Masked(_of_contents(path, before, after, context, masked=masked).render())


def uncommitted(workdir: Workdir, change: Change, *, since: str | None = None) -> Diff:
    """The work tree with its new files, against HEAD or the commit `since`."""
    return with_untracked(workdir, change, "", of_tracked(workdir, "", since))


def of_tracked(workdir: Workdir, path: str, since: str | None, *, cached: bool = False) -> Diff:
    """The tracked files at or below `path`, against HEAD or `since`. With `cached`, as they are staged."""
    git = workdir.project.require_git()
    commit = since or workdir.project.baseline().head
    patch = git_diffs.of_work_tree(git, commit, workdir.key(path), relative_to=workdir.prefix, cached=cached)
    return from_patch(git, workdir, patch)


def with_untracked(workdir: Workdir, change: Change, path: str, tracked: Diff) -> Diff:
    """`tracked` with the new files at or below `path`. One that was only moved is shown as a rename."""
    keys = workdir.keys_below(change.uncommitted, path)
    prefix = workdir.prefix
    untracked = [key.removeprefix(prefix) for key in keys if change.uncommitted[key].code[1] == "?"]
    if not untracked:
        return tracked
    deleted = [file for file in tracked.files if file.deleted_mode.startswith("100")]  # regular files
    moved = moves.find(workdir, deleted, untracked)
    sources = {move.source for move in moved.values()}
    files = [file for file in tracked.files if file not in sources]
    size = 0
    for name in untracked:
        if name in moved:
            file = _moved_file(name, moved[name])
        else:
            file = _new_file(workdir, name, has_room=size < _LARGEST)
        if file:
            files.append(file)
            size += len(file.render())
    return Diff(files, tracked.preamble)


def from_patch(git: Git, workdir: Workdir, patch: bytes) -> Diff:
    """The masked diff of a patch that `git` printed, with paths relative to the workdir's folder."""
    if len(patch) > _LARGEST:
        raise DiffTooLarge(
            f"The diff is over {_LARGEST >> 20} MB. Ask for one folder or file at a time, with `path`."
        )
    return mask_by_whole_files(git, workdir, parse(patch.decode(errors="surrogateescape")))


def mask_by_whole_files(git: Git, workdir: Workdir, diff: Diff) -> Diff:
    """Masks a diff whose new side is in the repository or in the work tree, and makes it legible."""
    preamble, *files = (
        _legible(_masked_by_whole_file(git, workdir, piece))
        for piece in [parse_file(diff.preamble), *diff.files]
    )
    return Diff(files, preamble.render())


def _masked_by_whole_file(git: Git, workdir: Workdir, file: FileDiff) -> FileDiff:
    """A hunk can show the middle of a secret without its start, so a file with any is masked whole."""
    if not (file.has_both_sides and file.old_blob):
        return mask_file(file)
    on_disk = b""
    with suppress(UserError, OSError):
        on_disk = text.read_bytes(workdir.folder, workdir.path(file.new_path))
    if on_disk and not find_secrets(on_disk.decode(errors="surrogateescape"), file.new_path):
        return mask_file(file)
    before, after = git.blobs([file.old_blob, file.new_blob])
    if before is None:  # a submodule
        return mask_file(file)
    if after is None:
        after = on_disk
    remade = hunks(FileVersion(file.old_path, before), FileVersion(file.new_path, after), _CONTEXT)
    return file._replace(header=redact(file.header), hunks=remade)


def _legible(file: FileDiff) -> FileDiff:
    header, lines = (text.legible(part).replace("\r\n", "\n") for part in (file.header, file.hunks))
    return file._replace(header=header, hunks=lines)


def _of_contents(
    path: str, before: bytes | None, after: bytes | None, context: int, *, masked: bool
) -> FileDiff:
    name = one_line(path)
    old, new = FileVersion(path, before or b""), FileVersion(path, after or b"")
    if not text.is_text(old.content + new.content):
        return FileDiff(path, path, f"Binary file {name} differs\n", is_content_left_out=True)
    old_name = "/dev/null" if before is None else f"a/{name}"
    new_name = "/dev/null" if after is None else f"b/{name}"
    return FileDiff(
        path,
        path,
        f"--- {old_name}\n+++ {new_name}\n",
        hunks(old, new, context, masked=masked),
        has_both_sides=before is not None and after is not None,
    )


def _moved_file(target: str, move: moves.MovedFile) -> FileDiff | None:
    """None if nothing differs, as after `git rm --cached`."""
    source, old_mode = move.source.old_path, move.source.deleted_mode
    is_rename, is_edited = source != target, move.before != move.after
    if not is_rename and not is_edited and old_mode == move.mode:
        return None
    old, new = redact(one_line(source)), one_line(target)
    header = f"diff --git a/{old} b/{new}\n"
    if old_mode != move.mode:
        header += f"old mode {old_mode}\nnew mode {move.mode}\n"
    if is_rename:
        header += f"rename from {old}\nrename to {new}\n"
    file = FileDiff(source, target, header, is_rename=is_rename)
    if not is_edited:
        return file
    if not text.is_text(move.before + move.after):
        return file._replace(header=f"{header}Binary file {new} differs\n", is_content_left_out=True)
    return file._replace(
        header=f"{header}--- a/{old}\n+++ b/{new}\n",
        hunks=hunks(FileVersion(source, move.before), FileVersion(target, move.after), _CONTEXT),
        has_both_sides=True,
    )


def _new_file(workdir: Workdir, path: str, *, has_room: bool) -> FileDiff:
    header = one_line(f"diff --git a/{path} b/{path}") + "\nnew file\n"
    place = workdir.folder / path
    if place.is_symlink():
        return FileDiff(path, path, f"{header}A link to {one_line(os.readlink(place))}\n")
    if has_room:
        with suppress(UserError, OSError):
            content = text.read_bytes(workdir.folder, workdir.path(path), _LARGEST_NEW_FILE)
            file = _of_contents(path, None, content, _CONTEXT, masked=True)
            return file._replace(header=header + file.header)
    header += "Not shown, as it is too large or unreadable. Try read_file.\n"
    return FileDiff(path, path, header, is_content_left_out=True)
