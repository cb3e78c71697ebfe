"""The answers about commands that the human asked us to remember."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from cheap_labor.base import files, paths
from cheap_labor.base.errors import UserError
from cheap_labor.base.grants_file import store
from cheap_labor.base.phrases import command_line, count, one_line

_SUBCOMMAND = re.compile(r"[a-z][a-z0-9:_-]*")
# These say nothing until the word after them.
_LEADING_ON = ("run", "exec", "x", "dlx", "-m", "pip", "mod", "tool")
# Stored in place of the folder, which a rule for first words doesn't have.
_ANY_FOLDER = None
_ACCESS_IN_WORDS = {"write": "in the sandbox", "network": "with the network", "full": "with no sandbox"}


@dataclass(frozen=True)
class CommandRule:
    """One command in one `folder` of a project. Without a folder, all there that start with `words`.

    `access` is write, network or full.
    """

    access: str
    folder: str | None
    words: tuple[str, ...]

    def covers(self, command: "CommandRule") -> bool:
        if self.folder is not _ANY_FOLDER:
            return self == command
        return self.access == command.access and command.words[: len(self.words)] == self.words

    def first_words(self, number: int) -> "CommandRule":
        if not 1 <= number <= len(self.words):
            raise UserError(f"That command has {count(len(self.words), 'word')}. Give a number up to that.")
        return replace(self, folder=_ANY_FOLDER, words=self.words[:number])

    @property
    def offer(self) -> "CommandRule | None":
        """Its program and subcommand. Without one, as in `sh -c`, the rule could cover anything.

        In the sandbox that does no harm, so there the program alone is offered.
        """
        for number, word in enumerate(self.words[1:4], 2):
            if word not in _LEADING_ON:
                if _SUBCOMMAND.fullmatch(word):
                    return self.first_words(number)
                break
        return self.first_words(1) if self.access == "write" else None

    def __str__(self) -> str:
        line, access = one_line(command_line(self.words)), _ACCESS_IN_WORDS[self.access]
        if self.folder is _ANY_FOLDER:
            return f"every command that starts with `{line}`, {access}"
        if self.folder:
            return f"`{line}` in {one_line(self.folder)}, {access}"
        return f"`{line}`, {access}"


@dataclass(frozen=True)
class RememberedAnswer:
    id: str
    project: Path
    rule: CommandRule


def add(project: Path, rule: CommandRule) -> None:
    key = json.dumps([rule.access, rule.folder, *rule.words])
    with store.edit() as grants:
        grants.remembered[str(project)] = sorted({*grants.remembered.get(str(project), []), key})


def covers(project: Path, command: CommandRule) -> bool:
    return any(each.project == project and each.rule.covers(command) for each in listed(project))


def listed(folder: Path = Path("/")) -> list[RememberedAnswer]:
    """Of the projects at or below `folder`."""
    found = []
    for project, keys in store.read().remembered.items():
        if paths.relative(folder, project) is not None:
            for key in keys:
                with suppress(ValueError, TypeError):  # what can't be read grants nothing
                    access, place, *words = json.loads(key)
                    if words and access in _ACCESS_IN_WORDS:
                        rule = CommandRule(access, place, tuple(words))
                        found.append(RememberedAnswer(_id_of(project, key), Path(project), rule))
    return found


def withdraw(answer_id: str) -> RememberedAnswer:
    answer_id = answer_id.strip("[] ")  # as the list shows it
    answer = next((each for each in listed() if each.id == answer_id), None)
    if answer is None:
        raise UserError(
            f"No answer {one_line(answer_id)} is remembered. `cheap-labor remembered` lists them."
        )
    project = str(answer.project)
    with store.edit(withdraws=True) as grants:
        keys = grants.remembered.get(project, [])
        grants.remembered[project] = [key for key in keys if _id_of(project, key) != answer_id]
    return answer


def _id_of(project: str, key: str) -> str:
    return files.digest_of(json.dumps([project, key]).encode())[:6]
