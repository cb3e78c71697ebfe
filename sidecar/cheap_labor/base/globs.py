"""Globs as people type them: `*`, `?`, `**`, `[ab]` and `{a,b}`."""

import functools
import re

from cheap_labor.base.errors import UserError

_MOST_STARS = 6
_TOKEN = re.compile(r"\*\*/|\*\*+|\*|\?|\[[^\]/]+\]|\{[^{}]*,[^{}]*\}|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}


def is_glob(text: str) -> bool:
    return any(char in text for char in "*?[{")


@functools.lru_cache(maxsize=256)
def compiled(glob: str) -> re.Pattern[str]:
    """Matches a path or any folder above it. A glob with no slash matches at any depth."""
    if len(re.findall(r"\*+", glob)) > _MOST_STARS:
        raise UserError(f"The glob {glob} has more than {_MOST_STARS} wildcards. Simplify it.")
    glob = glob.removeprefix("./").rstrip("/")
    any_depth = "" if "/" in glob else "(?:.*/)?"
    try:
        return re.compile(f"{any_depth}{_translated(glob)}(?:/|\\Z)", re.DOTALL)
    except re.error as error:
        raise UserError(f"{glob} is not a valid glob ({error.msg}).") from error


def from_root(text: str) -> re.Pattern[str]:
    """A glob, or else the plain path of a folder."""
    return compiled(text) if is_glob(text) else re.compile(re.escape(text) + "/")


def _translated(glob: str) -> str:
    return "".join(map(_token, _TOKEN.findall(glob)))


def _token(token: str) -> str:
    if token in _WILDCARDS:
        return _WILDCARDS[token]
    if len(token) == 1:
        return re.escape(token)
    if token[0] == "*":
        return ".*"
    if token[0] == "{":
        return f"(?:{'|'.join(map(_translated, token[1:-1].split(',')))})"
    negation, members = "", token[1:-1]
    if members[0] in "!^" and len(members) > 1:
        negation, members = "^", members[1:]
    members = re.escape(members).replace("\\-", "-")
    # Brackets also stand for themselves, as in the route folder of `app/[id]/*.tsx`.
    return f"(?:[{negation}{members}]|{re.escape(token)})"
