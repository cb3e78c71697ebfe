"""Finds literal text that every match of a regular expression holds, so that grep can skip files.

Neither `re` nor `regex` has a public parser, and a parser of our own could disagree with theirs and lose
matches. So this reads the tree of `re`'s private one. If that is gone, or reads `_PROBES` differently,
there are no literals: grep reads every file, and finds the same matches more slowly.
"""

import functools
import importlib
import re
from typing import Any

_MOST_LITERALS = 12
# `re` would take a POSIX class or a fuzzy count, which only `regex` has, for literal text.
_ONLY_IN_REGEX = re.compile(r"\[:|(?<!\\)\{[^}]*[deis]")
# One pattern for each thing that is read from the tree, with the right answer.
_PROBES = {
    r"a.bc\.d*": ["bc."],
    "x(one|two)": ["one", "two"],
    "one|.": [],
    "(?i)one": [],
    "x(?i:one)": ["x"],
    "x(one)?(?!two)": ["x"],
}


def needed_literals(source: str) -> list[str]:
    """Every match holds one of these. Empty if nothing of the kind is known."""
    if _ONLY_IN_REGEX.search(source) or not _is_parser_as_expected():
        return []
    try:
        return _in_pattern(source)
    except (re.error, OverflowError):
        return []


@functools.cache
def _is_parser_as_expected() -> bool:
    try:
        return all(_in_pattern(source) == literals for source, literals in _PROBES.items())
    except (ImportError, AttributeError, LookupError, TypeError, ValueError):
        return False


def _in_pattern(source: str) -> list[str]:
    parser = importlib.import_module("re._parser")
    tree = parser.parse(source)
    if tree.state.flags & re.IGNORECASE:
        return []
    return _in_sequence(parser, tree)


def _in_sequence(parser: Any, sequence: Any) -> list[str]:
    """Each part of a sequence offers a choice of literals. The one whose shortest is longest wins."""
    choices: list[list[str]] = []
    run = ""
    for operation, argument in sequence:
        if operation is parser.LITERAL and 32 <= argument < 127:
            run += chr(argument)
            continue
        choices.append([run])
        run = ""
        if operation is parser.SUBPATTERN:
            _, added_flags, _, inner = argument
            if not added_flags:
                choices.append(_in_sequence(parser, inner))
        elif operation is parser.BRANCH:
            branches = [_in_sequence(parser, branch) for branch in argument[1]]
            if all(branches):
                choices.append([literal for branch in branches for literal in branch])
    choices.append([run])
    usable = [choice for choice in choices if 0 < len(choice) <= _MOST_LITERALS and all(choice)]
    return max(usable, key=lambda choice: min(map(len, choice)), default=[])
