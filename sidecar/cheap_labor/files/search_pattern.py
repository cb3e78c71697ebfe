"""Compiles a model's regular expression, and finds the literal text that its matches need."""

import math
import re
import re._parser as parser  # type: ignore[import-not-found]
from typing import Any

import regex

from cheap_labor.base.errors import UserError

_LONGEST_PATTERN = 2000
_MOST_LITERALS = 12
_LARGEST_REPEAT = 5000


def compile_with_literals(source: str, ignore_case: bool) -> tuple["regex.Pattern[str]", list[str]]:
    """The pattern, and literals of which every match holds one."""
    # `regex` unrolls counted repeats as it compiles, and those of nested groups multiply.
    repeats = regex.findall(r"(\)?)\{(\d+)[,}]", source[:_LONGEST_PATTERN])
    of_groups = math.prod(int(number) or 1 for group, number in repeats if group)
    unrolled = of_groups * max((int(number) or 1 for group, number in repeats if not group), default=1)
    if len(source) > _LONGEST_PATTERN or unrolled > _LARGEST_REPEAT:
        raise UserError("The pattern is too long, or repeats too much. Simplify it.")
    try:
        pattern = regex.compile(
            source, regex.MULTILINE | (regex.I if ignore_case else 0), cache_pattern=False
        )
    except (regex.error, RecursionError) as error:
        raise UserError(
            f"The pattern is not a valid regular expression: {error}. Escape literal symbols."
        ) from error
    # `re` would take a POSIX class or a fuzzy count for literal text.
    if regex.search(r"\[:|(?<!\\)\{[^}]*[deis]", source):
        return pattern, []
    try:
        parsed = parser.parse(source)
    except (re.error, OverflowError):
        return pattern, []
    return pattern, [] if parsed.state.flags & regex.I else _needed_literals(parsed)


def _needed_literals(sequence: Any) -> list[str]:
    choices: list[list[str]] = []
    run = ""
    for operation, argument in sequence:
        if operation is parser.LITERAL and 32 <= argument < 127:
            run += chr(argument)
            continue
        choices.append([run] if run else [])
        run = ""
        if operation is parser.SUBPATTERN and not argument[1]:
            choices.append(_needed_literals(argument[3]))
        elif operation is parser.BRANCH:
            branches = [_needed_literals(branch) for branch in argument[1]]
            choices.append([each for branch in branches for each in branch] if all(branches) else [])
    choices.append([run] if run else [])
    usable = [choice for choice in choices if 0 < len(choice) <= _MOST_LITERALS]
    return max(usable, key=lambda choice: min(map(len, choice)), default=[])
