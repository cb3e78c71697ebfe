"""New protected files that needn't be moved aside, although they appeared while sandboxed code ran."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from cheap_labor.git import checkouts
from cheap_labor.git.gateway import Git, GitError, find_root

# What `git clone` and `git init` leave in `.git`, and in its config.
_PLAIN_ENTRIES = {
    *("HEAD", "FETCH_HEAD", "ORIG_HEAD", "config", "description", "index", "packed-refs", "shallow"),
    *("branches", "hooks", "info", "logs", "objects", "refs", "reftable"),
}
_PLAIN_SETTING = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)"
    r"|extensions\.(objectformat|refstorage)|remote\..+\.(url|fetch|tagopt)|branch\..+\.(remote|merge)"
)
_REMOTE_URL = re.compile(r"(https|ssh)://\w|\w[\w.-]*@\w[\w.-]*:(?!:)")


def is_the_users(place: Path, root: Path, known: Collection[str], vouched: Collection[str]) -> bool:
    """Whether each file at or below `place` is `vouched` for as the human's, or is as git checks it out.

    `known` are the protected names that the project `root` had before.
    """
    found = [each for each in (place, *place.rglob("*")) if each.is_symlink() or not each.is_dir()]
    doubtful = set(map(str, found)).difference(vouched)
    top = find_root(place.parent)
    # A repository that has only just appeared may have been written by sandboxed code.
    if doubtful and top and (root.is_relative_to(top) or str(top.relative_to(root) / ".git") in known):
        with suppress(GitError):
            doubtful -= checkouts.as_in_the_index(Git(top), doubtful)
    return bool(found) and not doubtful


def is_plain_repository(place: Path, root: Path) -> bool:
    """Whether `place` is a `.git` as a clone leaves it, with nothing in it that git would run."""
    if place.name != ".git" or place.parent == root or place.is_symlink() or not (place / "HEAD").is_file():
        return False
    entries = [*place.iterdir(), *place.glob("hooks/*")]
    if any(entry.is_symlink() for entry in entries) or not _PLAIN_ENTRIES.issuperset(os.listdir(place)):
        return False
    if any(hook.suffix != ".sample" for hook in place.glob("hooks/*")):
        return False
    settings = checkouts.settings_in(place / "config")
    remotes = {key.split(".")[1] for key, _ in settings if key.startswith("remote.") and key.endswith(".url")}
    return bool(settings) and all(_is_plain(key, value, root, remotes) for key, value in settings)


def _is_plain(key: str, value: str, root: Path, remotes: set[str]) -> bool:
    """A remote inside the project could be a planted repository, whose hooks a push would run."""
    if not _PLAIN_SETTING.fullmatch(key):
        return False
    if key.endswith(".remote"):
        return value in remotes
    if key.endswith(".url") and not _REMOTE_URL.match(value):
        path = value.removeprefix("file://")
        return os.path.isabs(path) and not Path(os.path.realpath(path)).is_relative_to(root)
    return True
