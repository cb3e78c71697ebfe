"""The ids that git gives to files' contents."""

import os
from collections.abc import Collection, Sequence

from cheap_labor.git.gateway import Git

_FILES_A_CALL = 500


def blob_at(git: Git, revision: str, path: str) -> str | None:
    """None if the file doesn't exist at that revision."""
    return git.text("rev-parse", "--quiet", "--verify", f"{revision}:{path}", ok=(0, 1)) or None


def small_blobs(git: Git, ids: Sequence[str], largest: int) -> list[bytes | None]:
    """Like `Git.blobs`, but one of more than `largest` bytes is None, and is never loaded."""
    small = [each for each, size in blob_sizes(git, ids).items() if size <= largest]
    contents = dict(zip(small, git.blobs(small), strict=True))
    return [contents.get(each) for each in ids]


def work_tree_blobs(git: Git, paths: Collection[str]) -> dict[str, str | None]:
    """Each file's blob id as it stands, None if it is gone. Links and folders are left out."""
    places = {path: git.folder / path for path in paths}
    blobs: dict[str, str | None] = {path: None for path in paths if not os.path.lexists(places[path])}
    regular = [path for path in paths if places[path].is_file() and not places[path].is_symlink()]
    for start in range(0, len(regular), _FILES_A_CALL):
        batch = regular[start : start + _FILES_A_CALL]
        blobs |= zip(batch, git.text("hash-object", "--", *batch).split(), strict=True)
    return blobs


def blob_sizes(git: Git, names: Collection[str]) -> dict[str, int]:
    """Objects are named by id or as `REV:path`. One that is missing is left out."""
    askable = [name for name in names if "\n" not in name]
    request = os.fsencode("".join(f"{name}\n" for name in askable))
    answers = git.run("cat-file", "--batch-check=%(objectsize)", stdin=request).split(b"\n")
    return {name: int(answer) for name, answer in zip(askable, answers, strict=False) if answer.isdigit()}
