"""What kind of commit or file this is, judged by its subject, its author or its first bytes."""

import functools
import re

FIX, REVERT, BOT = 1, 2, 4

_BOT = re.compile(r"\bbot\b|dependabot|renovate|greenkeeper|github.actions")
_REVERT = re.compile(r"(?:[^\s:]+: *|\[[^\]]*\] *)?(?:revert(?:s|ed|ing)?|roll(?:ed)? ?back)\b")
_FIX = re.compile(r"\b(?:(?:hot|bug)?fix(?:e[sd]|ing)?|bugs?|regression|crash(?:es)?|segfault)\b")
_COSMETIC = re.compile(
    r"\b(?:typos?|spelling|grammar|docs?|documentation|docstrings?|readme|changelog|comments?|whitespace"
    r"|(?:es)?lint(?:s|er|ing)?|flake8|pep8|clippy|style|formatting|reformat|indentation|deps)\b"
)

_GENERATED_MARK = re.compile(
    rb"@generated|generated\b.{0,120}\bdo not (?:edit|modify)|(?:file|code) (?:is|was) auto\w*[- ]?generated",
    re.IGNORECASE | re.DOTALL,
)


@functools.lru_cache(maxsize=4096)
def _is_bot(author: str) -> bool:
    return bool(_BOT.search(author.lower()))


def commit_kind(author: str, subject: str) -> int:
    """BOT, REVERT, FIX or 0. A bot's "fix" is a version bump, and a fixed typo broke nothing."""
    if _is_bot(author):
        return BOT
    subject = subject.lower()
    if _REVERT.match(subject):
        kind = REVERT
    elif _FIX.search(subject):
        kind = FIX
    else:
        return 0
    return 0 if _COSMETIC.search(subject) else kind


def says_generated(beginning: bytes) -> bool:
    """Whether a file's first bytes hold one of the usual marks of a generator."""
    return bool(_GENERATED_MARK.search(beginning))
