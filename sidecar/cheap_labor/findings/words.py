"""Splits any text into words, and guesses quickly which names a piece of code defines."""

import re
import string

_WORD_CHARACTERS = (string.ascii_letters + string.digits + "_").encode()
_ONLY_WORDS = bytes(byte if byte in _WORD_CHARACTERS else 32 for byte in range(256))
_ONLY_NUMBERS = bytes(byte if byte in b"0123456789." else 32 for byte in range(256))

# It begins at a line break, which makes the search several times quicker than `^` does.
_DEFINITION = re.compile(
    r"""\n(?:
        [\t ]{0,4}+ (?:(?:export|pub|pub\(\w+\)|async|static|default|public|private|readonly|unsafe)[ ])*
        (?:
            (?:def|class|func|fn|function|type|struct|enum|trait|interface|const|var|\#define) [\t ]+
            (?:\([^)\n]*\)[ ])? (\w++) (?![\t ]+\*?\w+[(;])
          | (\w++) (?: \??:[ ] | ,$ | [ ]+[\w*\[][\w.*\[\]]*$ | [ ]?\(.{0,200}[ ]\{$ )  # a member
          | (?!return|goto) \w[\w\t *]{0,80}[\t *] (\w++) ;  # a field in C
        )
      | (\w++) [ ]?=
      | (?:\w[\w\t *]{0,80}[\t *])? (\w++) \(  # a function in C
    )""",
    re.VERBOSE | re.ASCII | re.MULTILINE,
)
_COMPOUND = re.compile(r"[a-z0-9][A-Z]|[A-Z]{2}[a-z]|[A-Za-z0-9][_-][A-Za-z0-9]")


def words_in(text: str) -> set[str]:
    """Runs of ASCII letters, digits and underscores, and dotted numbers such as versions."""
    content = text.encode(errors="replace")
    numbers = content.translate(_ONLY_NUMBERS).replace(b". ", b"  ").decode().split()
    words = set(content.translate(_ONLY_WORDS).decode().split())
    words.update(each.strip(".") for each in set(numbers) if "." in each.strip("."))
    return words


def defined_in(code: str) -> set[str]:
    """By the look of each line, in any usual language. The rules don't rely on it: they parse."""
    return set(map("".join, _DEFINITION.findall(f"\n{code}")))


def is_compound(name: str) -> bool:
    """Whether it is made of several words, so that a namesake is unlikely."""
    return bool(_COMPOUND.search(name))
