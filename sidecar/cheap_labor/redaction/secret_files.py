"""In a secret file every value is secret, but for plain settings such as `DEBUG=true`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cheap_labor.redaction import appearance
from cheap_labor.redaction.assigned_values import LINE_CONTENT, QUOTED
from cheap_labor.redaction.key_formats import without_public_blocks
from cheap_labor.redaction.lazy_pattern import lazy
from cheap_labor.redaction.variable_names import is_descriptive, role_of

_ALSO_SECRET = frozenset({"pin", "code", "hash", "phrase", "otp"})
_ENTRY = lazy(
    r"(?:#[ \t]*|- )?(?:export )?[\"']?([\w./@:-]+?)(?:\[\d*\])?[\"']?[ \t]*(?:=|:(?=\s|[\"']|\Z))[ \t]*"
)
_JSON_VALUE = lazy(r'(?:"((?:[^"\\\n]|\\.)*+)"\s*:\s*)?(?:"((?:[^"\\\n]|\\.)*+)"|(\d+)|[\[{a-z])')
_IS_JSON = lazy(r'\ufeff?\s*(?:\[\s*)?\{\s*"')
_UNQUOTED = lazy(r".*?(?=[ \t]+#|\Z)")
_PLAIN = lazy(r"[A-Za-z._/*-]{0,15}|[\d.]{1,15}|[\w.+-]+@[a-z.-]+\.[a-z]{2,}|[\[{(|>]-?")
# A network, a region, a size, a type of machine or a flag.
_TECHNICAL = lazy(
    r"\d+(?:\.\d+){3}/\d+|[a-z]{2}-[a-z]+-\d[a-z]?|\d{1,5}[KMGTkmg]i?[Bb]?|"
    r"(?:db\.|cache\.)?[a-z]\d[a-z]{0,3}\.(?:nano|micro|small|medium|\d*x?large)|"
    r"--(?![a-z-]*(?:pass|pin))[a-z-]+(?:=\d{1,5})?"
)
_ADDRESS = lazy(r"[a-z][\w+.-]*://(?:[^@/]*@)?(.*)")
_STRUCTURE = lazy(r"#|;|---|\[[\w .\"-]*\]\Z|[\[\]{}(),]+\Z|\w+ \{\Z")
# .netrc and .envrc have lines that are no entries. The patterns find the password in one.
_DIRECTIVE = lazy(
    r"(?:machine|login|default|use|layout|dotenv\w*|source\w*|watch_file|PATH_add|eval|if|then|else|fi|unset|"
    r"export|set|strict_env)(?: |\Z)"
)


class Entry(NamedTuple):
    """A value in a secret file. `name` is empty if it has none."""

    name: str
    start: int
    end: int


def secret_entries(text: str) -> Iterator[Entry]:
    text = without_public_blocks(text)
    entries = _json_entries(text) if _IS_JSON.match(text) else _line_entries(text)
    return (entry for entry in entries if not _is_plain(entry.name, text[entry.start : entry.end]))


def _json_entries(text: str) -> Iterator[Entry]:
    for match in _JSON_VALUE.finditer(text):
        if match.lastindex in (2, 3):
            yield Entry(match[1] or "item", *match.span(match.lastindex))


def _line_entries(text: str) -> Iterator[Entry]:
    for line in LINE_CONTENT.finditer(text, int(text.startswith("\ufeff"))):
        entry = _ENTRY.match(text, *line.span())
        if entry and text[entry.end() : line.end()].strip("="):
            value = QUOTED.match(text, entry.end(), line.end()) or _UNQUOTED.match(
                text, entry.end(), line.end()
            )
            assert value
            yield Entry(entry[1], *value.span(value.lastindex or 0))
        elif _STRUCTURE.match(line[0]) or _DIRECTIVE.match(line[0]):
            continue
        elif not entry or appearance.is_random(line[0]) or line[0].endswith("=="):  # or it is `NAME=`
            yield Entry("", *line.span())


def _is_plain(name: str, value: str) -> bool:
    if not name:
        return bool(_TECHNICAL.fullmatch(value.strip('",')))
    if address := _ADDRESS.fullmatch(value):  # the patterns find a password in it
        return not any(map(_could_be_a_key, re.split(r"[/?&=]", address[1])[1:]))
    if appearance.is_no_secret(value) or _is_a_quantity(name, value):
        return True
    if role_of(name) or (not is_descriptive(name) and not _ALSO_SECRET.isdisjoint(appearance.words_of(name))):
        return False
    if is_descriptive(name):
        return not appearance.is_random(value)
    items = [item.strip(" \"'") for item in value.removeprefix("[").removesuffix("]").split(",")]
    return all(_PLAIN.fullmatch(item) or _TECHNICAL.fullmatch(item) for item in items)


def _is_a_quantity(name: str, value: str) -> bool:
    """As in `MAX_TOKENS=4096` or `SESSION_LIFETIME=120`. A program in the sandbox needs the number."""
    words = appearance.words_of(name)
    if role_of(name) != "hint" or words[-1] == "key" or not _ALSO_SECRET.isdisjoint(words):
        return False
    return value.isdecimal() and len(value) <= 7


def _could_be_a_key(part: str) -> bool:
    return appearance.is_random(part) or appearance.is_strong(part)
