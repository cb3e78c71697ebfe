"""Masked unified diffs: of two texts, and of whatever git compares."""

import os
import re
from contextlib import suppress

from cheap_labor.base import paths
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import one_line
from cheap_labor.files import moves, text
from cheap_labor.files.hunks import hunks
from cheap_labor.git.gateway import PLAIN_DIFF, Git
from cheap_labor.project.change import Change
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.find import find_secrets
from cheap_labor.redaction.mask import FILE_SECTION, Masked, redact, redact_diff

_LARGEST = 8 << 20
_LARGEST_NEW_FILE = 1 << 20
_HEADER = re.compile(r"^index (\w+)\.\.(\w+).*\n--- (.+?)\t?\n\+\+\+ (.+?)\t?\n", re.MULTILINE)
_DELETION = re.compile(r"diff --git (.*)\ndeleted file mode (100\d+)\nindex (\w+)\.\.")


class TooLarge(UserError):
    """More than any reader of a diff takes."""


def between(
    path: str, before: bytes | None, after: bytes | None, context: int = 3, *, masked: bool = True
) -> Masked:
    """Only the human is shown a diff that isn't `masked`: a mask could hide code from an approval."""
    name = one_line(path)
    if not text.is_text((before or b"") + (after or b"")):
        return Masked(f"Binary file {name} differs\n")
    old, new = "/dev/null" if before is None else f"a/{name}", "/dev/null" if after is None else f"b/{name}"
    sides = f"--- {old}\n+++ {new}\n"
    return Masked(sides + "".join(hunks((path, before or b""), (path, after or b""), context, masked)))


def uncommitted(workdir: Workdir, change: Change, *, since: str | None = None) -> Masked:
    """The work tree with its new files, against HEAD or the commit `since`."""
    return with_untracked(workdir, change, "", of_tracked(workdir, "", since))


def of_tracked(workdir: Workdir, path: str, since: str | None, *, cached: bool = False) -> Masked:
    """With `cached`, the index takes the work tree's place."""
    git = workdir.project.require_git()
    old = since or workdir.project.baseline().head or git.text("hash-object", "-t", "tree", os.devnull)
    relative = [f"--relative={workdir.prefix}"] if workdir.prefix else []
    flags = [*relative, *["--cached"] * cached, "--ignore-submodules=dirty"]
    return from_git(git, workdir, "diff", *flags, old, "--", *filter(None, [workdir.key(path)]))


def with_untracked(workdir: Workdir, change: Change, path: str, tracked: Masked) -> Masked:
    """`tracked` with the new files at or below `path`. One that was only moved is shown as that."""
    keys = workdir.keys_below(change.uncommitted, path)
    untracked = [key.removeprefix(workdir.prefix) for key in keys if change.uncommitted[key].code[1] == "?"]
    if not untracked:
        return tracked
    sections = {section: _deletion(section) for section in FILE_SECTION.split(tracked)}
    moved = moves.find(workdir, list(filter(None, sections.values())), untracked)
    sources = {move.source for move in moved.values()}
    parts = [section for section, deletion in sections.items() if deletion not in sources]
    size = 0
    for name in untracked:
        parts.append(
            _move(name, moved[name]) if name in moved else _new_file(workdir, name, is_wanted=size < _LARGEST)
        )
        size += len(parts[-1])
    return Masked("".join(parts))


def from_git(git: Git, workdir: Workdir, command: str, *args: str) -> Masked:
    """The diff that a git command prints. Its paths must be relative to the workdir's folder."""
    output = git.run(command, *PLAIN_DIFF, "-p", "-M", "-U3", "--submodule=short", *args)
    if len(output) > _LARGEST:
        raise TooLarge(
            f"The diff is over {_LARGEST >> 20} MB. Ask for one folder or file at a time, with `path`."
        )
    return masked_diff(git, workdir, output.decode(errors="surrogateescape"))


def masked_diff(git: Git, workdir: Workdir, diff: str) -> Masked:
    """For a diff whose new side is in the repository or in the work tree."""
    masked = "".join(_masked_section(git, workdir, section) for section in FILE_SECTION.split(diff))
    return Masked(text.legible(masked).replace("\r\n", "\n"))


def _masked_section(git: Git, workdir: Workdir, section: str) -> str:
    """A hunk can show the middle of a secret without its start, so a file with any is masked whole."""
    header = _HEADER.search(section)
    if header is None or "/dev/null" in header.group(3, 4):
        return redact_diff(section)
    old_path, new_path = (paths.decode_quoted(name)[2:] for name in header.group(3, 4))
    on_disk = b""
    with suppress(UserError, OSError):
        on_disk = text.read_bytes(workdir.folder, workdir.path(new_path))
    if on_disk and not find_secrets(on_disk.decode(errors="surrogateescape"), new_path):
        return redact_diff(section)
    before, after = git.blobs(header.group(1, 2))
    if before is None:  # a submodule
        return redact_diff(section)
    return redact(section[: header.end()]) + "".join(
        hunks((old_path, before), (new_path, on_disk if after is None else after), 3)
    )


def _deletion(section: str) -> moves.Deletion | None:
    """The regular file that a section deletes. Its first line holds the same name twice."""
    if found := _DELETION.match(section):
        twice, mode, blob = found.groups()
        return moves.Deletion(paths.decode_quoted(twice[: len(twice) // 2])[2:], mode, blob)
    return None


def _move(target: str, move: moves.Move) -> str:
    source = move.source
    old, new = one_line(source.path), one_line(target)
    parts = [f"old mode {source.mode}\nnew mode {move.mode}\n"] if source.mode != move.mode else []
    parts += [f"rename from {old}\nrename to {new}\n"] if old != new else []
    if move.before != move.after and not text.is_text(move.before + move.after):
        parts.append(f"Binary file {new} differs\n")
    elif move.before != move.after:
        parts += [f"--- a/{old}\n+++ b/{new}\n", *hunks((source.path, move.before), (target, move.after), 3)]
    return "".join([f"diff --git a/{old} b/{new}\n", *parts]) if parts else ""


def _new_file(workdir: Workdir, path: str, *, is_wanted: bool) -> str:
    heading = one_line(f"diff --git a/{path} b/{path}") + "\nnew file\n"
    place = workdir.folder / path
    if place.is_symlink():
        return f"{heading}A link to {one_line(os.readlink(place))}\n"
    with suppress(UserError, OSError):
        if is_wanted:
            return heading + between(
                path, None, text.read_bytes(workdir.folder, workdir.path(path), _LARGEST_NEW_FILE)
            )
    return f"{heading}Not shown, as it is too large or unreadable. Try read_file.\n"
