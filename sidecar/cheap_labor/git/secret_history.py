"""Every version that files of certain names have had, on any branch or in the stash."""

import functools
import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from cheap_labor.git.gateway import Git, GitError

_REF_PLACES = ("packed-refs", "refs", "refs/heads", "refs/tags", "refs/remotes", "reftable")
_RAW = ("--format=", "--raw", "-z", "--no-abbrev", "--no-renames", "--root", "--ignore-missing", "--stdin")


def ref_files(git: Git) -> list[Path]:
    """Those that change when a commit is made, fetched or stashed."""
    own, common = git.directories
    return [own / "logs/HEAD", own / "FETCH_HEAD", own / "index", *(common / name for name in _REF_PLACES)]


def tips(git: Git) -> set[str]:
    """The commits that the refs, HEAD and each stash point at."""
    return {*git.text("rev-parse", "--revs-only", "--all", "HEAD").split(), *_stashes(git)}


def versions(
    git: Git, is_wanted: Callable[[str], bool], new: Collection[str], old: Collection[str]
) -> dict[str, str]:
    """The path of each wanted blob, in commits that `new` reach and `old` don't. Newest first.

    Git is given no pathspecs: matching them against every tree takes many times as long as this.
    """
    is_wanted = functools.cache(is_wanted)
    walks = [([*new, *(f"^{tip}" for tip in old)], ["--diff-merges=off"])]
    if stashes := [each for each in _stashes(git) if each in new]:  # each is stored as a merge
        walks.insert(0, (stashes, ["--no-walk", "--diff-merges=first-parent"]))
    found = {}
    for revisions, flags in walks:
        fields = _logged_fields(git, revisions, flags)
        for change, path in zip(fields, fields, strict=False):
            if is_wanted(path):
                _, mode, _, blob, _ = change.split()
                if mode.startswith("100"):
                    found[blob] = path
    return found


def _stashes(git: Git) -> list[str]:
    return git.text("rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--", ok=(0, 128)).split()


def _logged_fields(git: Git, revisions: list[str], flags: list[str]) -> Iterator[str]:
    """Git prints for every commit, so it ends at once if we do."""
    with git.stream("log", *_RAW, *flags, "--", stdin=True) as process:
        assert process.stdin and process.stdout
        with process.stdin:
            process.stdin.write("".join(f"{each}\n" for each in revisions).encode())
        rest = b""
        while chunk := process.stdout.read(1 << 16):
            *whole, rest = (rest + chunk).split(b"\0")
            yield from map(os.fsdecode, whole)
        if process.wait():
            raise GitError(f"`git log` failed in {git.folder}.")
