"""Finds the project's files that a plan names."""

import re
from collections import defaultdict

from cheap_labor.project.workdir import Workdir

_IN_BACKTICKS = re.compile(r"`([^`\n]+)`")
_PATH_LIKE = re.compile(r"[\w@.\[(+$-][\w@./\[\]()+$-]*")


def named_files(workdir: Workdir, content: str) -> list[str]:
    """The tracked files that `content` names, as paths from the folder."""
    names = _possible_paths(content.replace(f"{workdir.folder}/", ""))
    prefix = workdir.prefix
    tracked = {key.removeprefix(prefix) for key in workdir.keys_below(workdir.project.tracked())}
    by_file_name: defaultdict[str, list[str]] = defaultdict(list)
    for path in tracked:
        by_file_name[path.rpartition("/")[2]].append(path)
    found = [name for name in names if name in tracked]
    # A bare file name counts where only one file has it.
    found += [by_file_name[name][0] for name in names if "." in name and len(by_file_name[name]) == 1]
    return list(dict.fromkeys(found))


def _possible_paths(content: str) -> list[str]:
    """Each word as it stands, and without the punctuation that a sentence may have put around it."""
    names = []
    for word in [*_IN_BACKTICKS.findall(content), *_PATH_LIKE.findall(content)]:
        names += [word, word.strip("()[]").rstrip(".,)")]
    return list(dict.fromkeys(name.removeprefix("./") for name in names))
