"""Compiles a model's regular expression, within limits on its size."""

import math

import regex

from cheap_labor.base.errors import UserError
from cheap_labor.files.pattern_literals import needed_literals

_LONGEST_PATTERN = 2000
_LARGEST_REPEAT = 5000


def compile_with_literals(source: str, ignore_case: bool) -> tuple["regex.Pattern[str]", list[str]]:
    """The pattern, and literals of which every match holds one."""
    if len(source) > _LONGEST_PATTERN or _unrolled_size(source) > _LARGEST_REPEAT:
        raise UserError("The pattern is too long, or repeats too much. Simplify it.")
    flags = regex.MULTILINE
    if ignore_case:
        flags |= regex.IGNORECASE
    try:
        pattern = regex.compile(source, flags, cache_pattern=False)
    except (regex.error, RecursionError) as error:
        raise UserError(
            f"The pattern is not a valid regular expression: {error}. Escape literal symbols."
        ) from error
    return pattern, needed_literals(source)


def _unrolled_size(source: str) -> int:
    """`regex` unrolls counted repeats as it compiles, and those of nested groups multiply."""
    repeats = regex.findall(r"(\)?)\{(\d+)[,}]", source)
    of_groups = math.prod(int(number) or 1 for group, number in repeats if group)
    return of_groups * max((int(number) or 1 for group, number in repeats if not group), default=1)
