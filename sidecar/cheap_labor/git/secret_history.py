"""Every version that files of certain names have had, on any branch or in the stash."""

from collections.abc import Collection, Iterable
from pathlib import Path

from cheap_labor.git.gateway import LONG_TIMEOUT, Git, split_paths

_REF_PLACES = ("packed-refs", "refs", "refs/heads", "refs/tags", "refs/remotes", "reftable")


def ref_files(git: Git) -> list[Path]:
    """Those that change when a commit is made, fetched or stashed."""
    own, common = git.directories
    return [own / "logs/HEAD", own / "FETCH_HEAD", own / "index", *(common / name for name in _REF_PLACES)]


def tips(git: Git) -> set[str]:
    """The commits that the refs, HEAD and each stash point at."""
    found = git.text("rev-parse", "--revs-only", "--all", "HEAD").split()
    stashes = git.text("rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--", ok=(0, 128))
    return {*found, *stashes.split()}


def versions(git: Git, globs: Iterable[str], new: Collection[str], old: Collection[str]) -> dict[str, str]:
    """The path of each blob whose name matches, in commits that `new` reach and `old` don't. Newest first."""
    request = "".join(f"{each}\n" for each in [*new, *(f"^{tip}" for tip in old)])
    flags = (
        "--format=",
        "--raw",
        "-z",
        "--no-abbrev",
        "--no-renames",
        "--root",
        "--diff-merges=first-parent",
    )
    output = git.run(
        *("log", *flags, "--full-history", "--no-follow", "--ignore-missing", "--stdin", "--"),
        *(f":(glob,icase)**/{glob}" for glob in globs),
        stdin=request.encode(),
        env={"GIT_LITERAL_PATHSPECS": "0"},
        timeout=LONG_TIMEOUT,
    )
    fields = split_paths(output)
    found = {}
    for change, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, blob, _ = change.split()
        if mode.startswith("100"):
            found[blob] = path
    return found
