"""Which names, such as DB_PASSWORD or apiKey, say that what is assigned to them is a secret."""

import re
from typing import NamedTuple

_STRONG_WORDS = ("password", "passwd", "passphrase", "secret")
_WEAK_WORDS = ("token", "key", "pass", "pwd", "pw", "auth", "credential", "credentials")
_TYPE = r"(?:(?::[ \t]*[\w\[\]|.&<>?, ]{1,30}?|string) +(?== *(?:[\"']|secret\w*\()))?"
_SEPARATOR = rf"(\w{{0,40}}+)\\?[\"']?\]?[ \t]*+{_TYPE}(?::=|=>|[?+]?=(?![=~])|:(?!:))[ \t]*"
ASSIGNMENTS = [(word, re.compile(word + _SEPARATOR)) for word in _STRONG_WORDS + _WEAK_WORDS]
_NAME_SO_FAR = re.compile(r"[\w.-]*\Z")
_KEY_QUALIFIER = re.compile(
    r"(?:api|access|secret|private|auth|encryption|signing|master|license|client|account|app|service|"
    r"session|admin|deploy|subscription|hmac|jwt|stripe|openai|aws)[_.-]?\Z"
)
_JOINED_QUALIFIER = re.compile(r"(?:api|access|auth|refresh|bearer|session|db)\Z")
_NEUTRAL_SUFFIX = re.compile(
    r"(?:_?\d+|_?base|_?value|_?prod(?:uction)?|_?dev|_?test|_?staging|_?live|_?old|_?new|_?b64|_?hash)*"
)
_DESCRIPTIVE_SUFFIX = re.compile(
    r"_(?:FILE|PATH|DIR|UR[LI]|NAMES?|ID|TYPES?|KIND|LEN|LENGTH|SIZE|COUNT|LIMIT|TTL|FIELD|HEADER|PREFIX|"
    r"RE|REGEX|PATTERNS?|ENV|VAR|ENABLED|REQUIRED|ENDPOINT|EXPIRY|TIMEOUT|SECONDS|MINUTES|DAYS)\Z"
)


class VariableName(NamedTuple):
    """`word` is the telling part of `text`, in lower case. `prefix` comes before it, and `suffix` after."""

    start: int
    text: str
    prefix: str
    word: str
    suffix: str

    @classmethod
    def of(cls, text: str, line_start: int, word: str, assignment: re.Match[str]) -> "VariableName":
        prefix = _NAME_SO_FAR.search(text, max(line_start, assignment.start() - 60), assignment.start())
        assert prefix
        return cls(prefix.start(), text[prefix.start() : assignment.end(1)], prefix[0], word, assignment[1])

    @property
    def says_secret(self) -> bool:
        if not self._is_variant and not _NEUTRAL_SUFFIX.fullmatch(self.suffix):
            return False
        if self.word == "key":
            return bool(_KEY_QUALIFIER.search(self.prefix.lower()))
        return (
            self.word in _STRONG_WORDS
            or self._word_stands_apart
            or bool(_JOINED_QUALIFIER.search(self.prefix.lower()))
        )

    @property
    def is_some_key(self) -> bool:
        """The name ends in _KEY. Only its value tells a secret SENDGRID_KEY from a CACHE_KEY."""
        return self.word == "key" and self.prefix.endswith("_") and not self.suffix

    @property
    def is_emphatic(self) -> bool:
        """The name is so clear that even a short value, or one with spaces, counts as a secret."""
        return self.word in _STRONG_WORDS or self.text.isupper()

    def has_harmless_value(self, value: str) -> bool:
        """Whether `value` is harmless: a working folder, the name again, or a keyword of a grammar."""
        return (
            (self.word == "pwd" and value.startswith("/"))
            or (bool(self.prefix) and value.upper() == self.text.upper())
            or (self.text == "token" and value.isalpha() and value.isupper())
        )

    @property
    def _is_variant(self) -> bool:
        """DB_PASSWORD_REPLICA holds a password, but PASSWORD_FILE and TOKEN_COMMA don't."""
        takes_suffix = self.word in (*_STRONG_WORDS, "key") or (self.word == "token" and bool(self.prefix))
        has_suffix = self.text.isupper() and self.suffix.startswith("_")
        return takes_suffix and has_suffix and not _DESCRIPTIVE_SUFFIX.search(self.text)

    @property
    def _word_stands_apart(self) -> bool:
        last = self.prefix[-1:]
        return not last.isalpha() or (last.islower() and self.text[len(self.prefix)].isupper())
