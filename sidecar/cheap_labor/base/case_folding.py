"""One file can have many names where the file system ignores case, as macOS's does."""

import os
import unicodedata
from pathlib import Path


def folded(name: str) -> str:
    """The same text for all spellings of a name. macOS also takes `é` as one character or as two."""
    return unicodedata.normalize("NFD", name).casefold()


def folded_parts(path: str) -> list[str]:
    """The names in `path`, for matching against rules. macOS ignores case and zero-width characters."""
    if not path.isascii():
        path = "".join(char for char in path if unicodedata.category(char) != "Cf")
    return path.casefold().split("/")


def repository_ignores_case(root: Path) -> bool:
    return os.path.lexists(f"{root}/.GIT")


def may_ignore_case(folder: Path) -> bool:
    """For any folder. It errs towards yes, as for a name that has no letters."""
    return repository_ignores_case(folder) or os.path.lexists(f"{folder.parent}/{folder.name.swapcase()}")


def real_folder(path: str | Path) -> Path:
    """With links resolved and in the disk's own case, so that a project has one identity."""
    real = Path(os.path.realpath(path))
    is_needed = any(may_ignore_case(each) for each in (real, *real.parents) if each.name)
    return Path("/", Spelling(Path("/"), is_needed).of(str(real)[1:]))


class Spelling:
    """Gives each path below `folder` the one spelling that the disk has. It reads each folder once."""

    def __init__(self, folder: Path, is_needed: bool | None = None) -> None:
        self._top = os.path.join(folder, "")
        self._is_needed = may_ignore_case(folder) if is_needed is None else is_needed
        self._names: dict[str, set[str]] = {}
        self._folders = {"": ""}

    def of(self, path: str) -> str:
        """`path` as the disk spells it. Any part that doesn't exist stays as it was given."""
        if not self._is_needed or not path:
            return path
        above, _, name = path.rpartition("/")
        if above not in self._folders:
            self._folders[above] = self.of(above) + "/"
        prefix = self._folders[above]
        return prefix + self._stored_name(self._top + prefix, name)

    def _stored_name(self, folder: str, name: str) -> str:
        if folder not in self._names:
            _, folders, files = next(os.walk(folder), ("", [], []))
            self._names[folder] = {composed(folder, each) for each in (*folders, *files)}
        if name in self._names[folder] or not os.path.lexists(folder + name):
            return name
        return next((each for each in self._names[folder] if folded(each) == folded(name)), name)


def composed(folder: str, name: str) -> str:
    """As git on macOS gives a name, whichever form the disk has."""
    short = unicodedata.normalize("NFC", name)
    if short == name or not os.path.lexists(folder + short):
        return name
    return short if os.path.samestat(os.lstat(folder + short), os.lstat(folder + name)) else name
