"""Small pieces of phrasing that every door shares."""

import re
import shlex
from collections.abc import Sequence

# Controls, bidirectional overrides and lone surrogates: each can make text look like something else.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_EMPHASIS = re.compile(r"(?<![\w*(])\*\*(\S(?:[^*\n]*\S)?)\*\*(?![\w*])")
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'["$`\\]')


def count(number: int, noun: str, plural: str | None = None) -> str:
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"


def listed(names: Sequence[str], most: int = 8, separator: str = ", ") -> str:
    shown = separator.join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def flattened(prose: str) -> str:
    """With a space for each line end. Never for a command or a file name, in which one matters."""
    return " ".join(prose.split())


def plain(prose: str) -> str:
    """What a model wrote, flattened and without Markdown's emphasis."""
    return flattened(_EMPHASIS.sub(r"\1", prose))


def command_line(words: Sequence[str]) -> str:
    """As a person would type it for `sh`. Only a single quote is ever escaped, so masking finds the rest."""

    def quoted(word: str) -> str:
        if "'" not in word:
            return shlex.quote(word)
        if not _SPECIAL_IN_DOUBLE_QUOTES.search(word):
            return f'"{word}"'
        return "'" + word.replace("'", r"'\''") + "'"

    return " ".join(map(quoted, words))


def one_line(text: str) -> str:
    """`text` with anything that could steer a terminal or start a new line spelled out."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def printable(text: str) -> str:
    """Like `one_line`, but newlines and tabs stay."""
    return "\n".join("\t".join(map(one_line, line.split("\t"))) for line in text.split("\n"))
