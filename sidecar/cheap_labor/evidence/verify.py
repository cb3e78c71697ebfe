"""Runs a recorded evidence command again. Only listed read-only git commands and flags ever run."""

import re
import shlex
from dataclasses import dataclass

from cheap_labor.base.errors import UserError
from cheap_labor.git.gateway import Git, GitError
from cheap_labor.history.advice import Observation

_TIMEOUT = 10.0

_DIFF_FLAGS = (
    "-p --patch -s --no-patch --stat --shortstat --numstat --name-only --name-status --summary --raw "
    "--no-renames --no-color --no-ext-diff --no-textconv -w --ignore-all-space -M -M# -U# --unified= "
    "--diff-filter= --abbrev= --full-index"
)
_LOG_FLAGS = (
    f"{_DIFF_FLAGS} --oneline --format= --pretty= --date= --abbrev-commit --no-abbrev-commit --no-decorate "
    "-# -n= --max-count= --skip= --since= --after= --until= --before= --author= --grep= -S= -G= "
    "-i --regexp-ignore-case -E --extended-regexp -F --fixed-strings --all-match --invert-grep --all "
    "--follow --merges --no-merges --first-parent --full-history --full-diff --reverse --no-walk "
    "--no-walk=sorted --no-walk=unsorted --topo-order --date-order"
)
# A final `=` marks a flag that takes a value, and `#` stands for a number.
_ALLOWED = {
    "log": _LOG_FLAGS,
    "show": _LOG_FLAGS,
    "diff": f"{_DIFF_FLAGS} --cached --staged",
    "grep": "-n --line-number -i --ignore-case -w --word-regexp -l --files-with-matches -c --count -h -H -I "
    "-v -o -E --extended-regexp -F --fixed-strings -e= -A= -B= -C= --cached --full-name",
    "rev-parse": "--verify --short --short=# --abbrev-ref -q --quiet",
    "status": "-s --short --porcelain -b --branch",
}
_TAKES_NEXT_WORD = {"-n", "--max-count", "--skip", "--since", "--after", "--until", "--before", "--author"}
_TAKES_NEXT_WORD |= {"--grep", "-S", "-G", "-e", "-A", "-B", "-C", "--date"}
_SHELL_SYNTAX = {"|", "||", "&", "&&", ";", ">", ">>", "<", "2>&1"}
# %G runs the signature program; padding and wrapping can be made to print gigabytes.
_UNSAFE_FORMAT = re.compile(r"%[-+ ]?(?:G|[<>]|w\(|\(describe)")
_BUILT_IN_FORMATS = {"oneline", "short", "medium", "full", "fuller", "reference", "raw"}


@dataclass(frozen=True, slots=True)
class Verification:
    reproduced: bool
    note: str


def verify(git: Git, observation: Observation) -> Verification:
    if not observation.command:
        return Verification(False, "it records no command")
    if not observation.output or observation.output.isspace():
        return Verification(False, "it records no output to compare with")
    try:
        arguments = allowed_arguments(observation.command)
    except UserError as error:
        return Verification(False, f"not run: {error}")
    try:
        printed = git.run(*arguments, timeout=_TIMEOUT, env={"GIT_LITERAL_PATHSPECS": "0"})
    except UserError as error:
        found_nothing = isinstance(error, GitError) and error.is_silent
        return Verification(False, "the command found nothing" if found_nothing else str(error))
    recorded = observation.output.strip().replace("\r\n", "\n")
    if recorded in printed.decode(errors="replace").replace("\r\n", "\n"):
        return Verification(True, "the command printed its recorded output")
    return Verification(False, "the command no longer prints its recorded output")


def allowed_arguments(command: str) -> list[str]:
    """What to hand to git. Raises, with the reason, unless every word is on the allow-list."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UserError("its quotes don't match") from error
    if words[1:2] == ["--no-pager"]:
        del words[1]
    if len(words) < 2 or words[0] != "git" or words[1] not in _ALLOWED:
        raise UserError(f"only `git` followed directly by one of {', '.join(_ALLOWED)} is allowed")
    subcommand, rest = words[1], words[2:]
    flags = _ALLOWED[subcommand].split()
    remaining = iter(rest)
    in_paths = False
    for word in remaining:
        if word in _SHELL_SYNTAX:
            raise UserError(f"`{word}` needs a shell")
        if in_paths or not word.startswith("-"):
            # Given a path outside the repository, `git diff` reads it as a plain file.
            if word.startswith(("/", "~")) or ".." in word.split("/"):
                raise UserError(f"`{word}` is outside the repository")
        elif word == "--":
            in_paths = True
        elif word in _TAKES_NEXT_WORD and f"{word}=" in flags:
            if next(remaining, None) == "--":
                raise UserError(f"`{word}` lacks its value")
        elif not _is_listed(word, flags):
            raise UserError(f"`{word}` is not an allowed flag of `git {subcommand}`")
    no_programs = {"grep": ["--no-textconv"], "rev-parse": [], "status": []}
    hardening = no_programs.get(subcommand, ["--no-ext-diff", "--no-textconv", "--submodule=short"])
    if subcommand in ("log", "show") and "--oneline" not in rest:
        hardening = [*hardening, "--pretty=medium"]  # or `format.pretty` would decide
    return [subcommand, *hardening, *rest]


def _is_listed(word: str, flags: list[str]) -> bool:
    name, equals, value = word.partition("=")
    if name in ("--format", "--pretty"):
        is_plain = value in _BUILT_IN_FORMATS or ("%" in value and not _UNSAFE_FORMAT.search(value))
        return is_plain and f"{name}=" in flags
    if word in flags or re.sub(r"\d+%?\Z", "#", word) in flags:
        return True
    if word.startswith("--"):
        return bool(equals) and f"{name}=" in flags
    return f"{word[:2]}=" in flags or all(f"-{letter}" in flags for letter in word[1:] or "-")
