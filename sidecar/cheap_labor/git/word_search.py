"""Where words occur: in the work tree, in a commit, and in history."""

import os
from collections.abc import Collection, Iterator

from cheap_labor.git.gateway import Git

_TIMEOUT = 10.0


def occurrences(git: Git, words: Collection[str], commit: str | None) -> Iterator[tuple[str, str]]:
    """The path and the word of each match in a text file. With no commit, ignored files are left out."""
    flags = ("-I", "-z", "-o", "-w", "-F", "--no-line-number", "--no-column", "--no-textconv", "--no-color")
    place = (commit, "--") if commit else ("--untracked",)
    patterns = "".join(f"{word}\n" for word in words).encode(errors="replace")
    output = git.run(
        "grep",
        *flags,
        "--no-recurse-submodules",
        "-f",
        "-",
        *place,
        stdin=patterns,
        ok=(0, 1),
        timeout=_TIMEOUT,
    )
    for line in set(output.split(b"\n")):
        path, found, word = os.fsdecode(line).partition("\0")
        if found:
            yield path.removeprefix(f"{commit}:"), word


def latest_adding_or_removing(git: Git, text: str, path: str, head: str, since: int) -> str | None:
    """The latest commit, not before the time `since`, that changed how often `path` holds `text`."""
    flags = ("--max-count=1", "--format=%H", "--no-patch", "--no-textconv", "--no-renames", "--no-follow")
    output = git.run("log", *flags, f"--max-age={since}", f"-S{text}", head, "--", path, timeout=_TIMEOUT)
    return output.decode().strip() or None


def time_of_ancestor(git: Git, head: str, distance: int) -> int:
    """When the commit `distance` commits before `head` was made. 0 if history is shorter."""
    listing = git.text("rev-list", "--timestamp", f"--skip={distance}", "--max-count=1", head, "--")
    return int(listing.split()[0]) if listing else 0


def lacks_old_contents(git: Git) -> bool:
    """Whether this is a shallow or a partial clone."""
    return (git.directories[1] / "shallow").exists() or is_partial_clone(git)


def is_partial_clone(git: Git) -> bool:
    return any((git.directories[1] / "objects/pack").glob("*.promisor"))
