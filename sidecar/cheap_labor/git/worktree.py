"""What git knows about the files in a folder. Paths are relative to the folder that `git` runs in."""

from collections.abc import Sequence

from cheap_labor.git.gateway import Git


def untracked(git: Git) -> list[str]:
    """Ignored files are left out. A repository inside the folder is one entry, which ends in a slash."""
    return git.paths("ls-files", "-z", "--others", "--exclude-standard")


def tracked_text_holding(git: Git, literals: Sequence[str], *, ignore_case: bool = False) -> list[str]:
    """The tracked files that hold one of `literals`. Those that git takes for binary are never listed."""
    args = ["-l", "-I", "-z", "-F", "--no-full-name", "--no-recurse-submodules"]
    if ignore_case:
        args.append("-i")
    for literal in literals:
        args += ["-e", literal]
    return git.paths("grep", *args, ok=(0, 1))


def modified(git: Git) -> list[str]:
    """The tracked files that differ from the index."""
    return git.paths("ls-files", "-z", "--modified")


def is_folder_ignored(git: Git) -> bool:
    return bool(git.ignored_among(["."]))


def folder_prefix(git: Git) -> str:
    """The way from the top of the work tree to the folder: "" or "path/"."""
    return git.text("rev-parse", "--show-prefix")
