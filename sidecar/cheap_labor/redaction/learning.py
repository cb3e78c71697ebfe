"""Which values of a secret file are worth looking for elsewhere."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from cheap_labor.redaction import appearance, secret_files
from cheap_labor.redaction.known_values import SHORTEST
from cheap_labor.redaction.lazy_pattern import lazy
from cheap_labor.redaction.patterns import Secret, find_by_pattern
from cheap_labor.redaction.places import place_of
from cheap_labor.redaction.variable_names import is_descriptive, role_of

_LONGEST = 4096
_COMMON_WORD = lazy(
    r"p[a@]ss(?:w[o0]rd)?|secret|change|me|this|it|changeme|changethis|changeit|admin|root|user|postgres(?:ql)?|"
    r"mysql|redis|mongo|minio(?:admin)?|guest|test(?:ing)?|dev(?:elopment)?|local(?:host)?|prod(?:uction)?|"
    r"default|example|dummy|super|my|very|key|token|jwt|api|app|db|in|not|for|only|qwerty|welcome|"
    r"\d{1,4}|0?12345\d*"
)
_VARIABLE = lazy(r"[A-Z][A-Z\d_]{2,}")
_SPELLED_OUT = lazy(r"[\w.-]+\.[a-z]{2,}(?::\d+)?|[\d:.TZ+-]+|\w+://.*|.*[\[\]]")


def values_and_names(text: str, path: str, secrets: Sequence[Secret]) -> tuple[set[str], set[str]]:
    """Of the `secrets` in a secret file: the values that are hard to guess, and the names of all.

    A common value, such as `postgres`, would mask half the project, and show where by what it hides.
    """
    starts = {secret.start for secret in secrets}
    entries = [entry for entry in secret_files.secret_entries(text) if entry.start in starts]
    named = [(entry.name, text[entry.start : entry.end]) for entry in entries]
    # What stands out in any file is a secret whatever its name, as is the password in an address.
    named += [
        ("secret", text[inner.start : inner.end])
        for inner in find_by_pattern(text, "settings.ini")
        if any(outer.start <= inner.start < outer.end for outer in secrets)
    ]
    values = {each for name, value in named for each in _readings(name, value) if _is_distinctive(name, each)}
    if place_of(path).purpose != "real":
        return set(filter(appearance.is_random, values)), set()
    return values, {entry.name for entry in entries if _VARIABLE.fullmatch(entry.name)}


def _readings(name: str, value: str) -> Iterator[str]:
    """The value as it is written, and as a program would use it."""
    if not name and value.count(":") == 4:  # a line of .pgpass
        value = value.rpartition(":")[2]
    yield from (value, unquote(value), re.sub(r"\\([\"'\\/$])", r"\1", value))
    if decoded := appearance.decoded(value):
        yield decoded.strip()
        yield decoded.strip().partition(":")[2]


def _is_distinctive(name: str, value: str) -> bool:
    if not SHORTEST <= len(value) <= _LONGEST or "\n" in value or appearance.is_placeholder(value):
        return False
    if is_descriptive(name) or appearance.is_no_secret(value):
        return False
    if appearance.is_random(value):
        return True
    words = appearance.words_of(value)
    if all(map(_COMMON_WORD.fullmatch, words)) and value.isascii():
        return False
    if not name or role_of(name) in ("password", "token"):
        return appearance.is_mixed(value) or len(value) >= 14
    if _SPELLED_OUT.fullmatch(value):
        return False
    return appearance.is_strong(value) or (appearance.is_mixed(value) and len(value) >= 14)
