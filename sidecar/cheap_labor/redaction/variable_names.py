"""What a name, such as DB_PASSWORD or apiKey, says about the value that it is given."""

import functools
from collections.abc import Iterator
from typing import Literal, NamedTuple

from cheap_labor.redaction.appearance import words_of
from cheap_labor.redaction.lazy_pattern import lazy

# A "password" may be any text. A "token" may also be a lexer's, so it must look unlike a word.
# A "hint", such as `key`, counts only if its value looks generated.
Role = Literal["password", "token", "hint"]

# Each starts with a literal, which lets `re` skip through the text at the speed of `find`.
_TELLING = [
    lazy(pattern)
    for pattern in (
        r"p(?:ass(?![eia]|\n)|w(?![a-ce-z])|sk|epper|in(?![a-z])|at\b)",
        r"se(?:cret|ssion|ed(?![a-z(])|nha)",
        r"token(?!i[sz])",
        r"key(?!word|error|board|s\()",
        r"auth(?!or(?!iz))",
        r"c(?:red|ookie|ontrase)",
        r"s(?:alt|ig(?:nature)?(?![a-z])|id(?![a-z]))",
        r"mnemonic|kennwort|jwt|bearer|hmac",
    )
]
_NAME_START = lazy(r"[\w.-]{0,80}")
_NAME_END = lazy(r"[\w-]{0,60}+(?:\.[a-z][\w-]{0,30}+(?![(\[])){0,4}")

_PASSWORD = lazy(
    r"\w*(?:password|passwd|passphrase|passcode|passwort|secret|apikey|apitoken|authtok(?:en)?|accesskey|"
    r"secretkey|privatekey|accesstoken)|(?:db|pg|smtp|mail|admin|root|user|store|key|require|bind|ftp|ssh)"
    r"(?:pass|pwd?)|masterauth|pwd|psk|mnemonic|kennwort|senha|contrasena"
)
_TOKEN = lazy(
    r"\w*token|(?!by|com|sur|tres)\w*pass|pw|o?auth|authorization|credentials?|creds|passwords|secrets|pepper|bearer"
)
_HINT = lazy(r"\w*keys?|tokens|salt|seed|sig|signature|cookie|\w*session(?:id)?|sid|jwt|hmac|pat")
_QUALIFIER = lazy(
    r"api|access|secret|private|priv|auth|encryption|encrypt|crypto|signing|sign|master|license|client|account|"
    r"app|admin|deploy|subscription|hmac|jwt|aes|shared|preshared|refresh|bearer|bot|webhook|security|"
    r"db|database|smtp|mail|redis|mysql|ssh|ftp|root|user|become|wifi|proxy|"
    r"imap|pop|ldap|sasl|mqtt|rpc|vpn|email|key|store|login"
)
_NEUTRAL = lazy(
    r"\d+|b|base|value|val|data|string|str|text|plain|raw|hex|prod|production|dev|test|staging|live|old|new|"
    r"hash|default|primary|secondary|confirmation|phrase"
)
_DESCRIPTIVE = lazy(
    r"(?:file|filename|path|dir|folder|location|url|uri|name|id|type|kind|len|length|size|count|limit|min|max|"
    r"ttl|field|column|param|header|prefix|suffix|re|regex|pattern|env|var|enabled|required|endpoint|expiry|"
    r"expire|expiration|timeout|second|minute|hour|day|label|title|message|msg|error|hint|placeholder|prompt|"
    r"description|policy|mode|method|provider|algorithm|alg|format|version|ref|arn|user|username|email|host|"
    r"hostname|port|domain|region|bucket|model|level|locale|timezone|tz|scope|issuer|audience|reset|route|"
    r"fingerprint|digest|checksum|sha|class|alias|origin|registry|image|tag|branch|project|driver)s?"
)
_NOT_PRIVATE = lazy(
    r"public|pub|publishable|site|cache|idempotency|websocket|gpg|host|page|next|continuation|existing|csrf|xsrf|"
    r"bos|eos|unk|pad|sep|cls|mask|sort|partition|foreign"
)
# These start the name of a message, a route or a script, such as `forgotPassword` and `ERR_BAD_SECRET`.
_ACTION_OR_ERROR = lazy(
    r"forgot|reset|change|show|hide|toggle|enter|require|check|validate|gen|generate|"
    r"err|error|invalid|wrong|incorrect|bad|missing"
)


class VariableName(NamedTuple):
    start: int
    end: int
    text: str
    role: Role


def telling_names(text: str, lowered: str) -> Iterator[VariableName]:
    """Each name in the text that has a role, in order."""
    end = 0
    for position in sorted(match.start() for each in _TELLING for match in each.finditer(lowered)):
        if position < end:
            continue
        before = _NAME_START.match(text[max(0, position - 80) : position][::-1])
        after = _NAME_END.match(text, position)
        assert before and after
        start, end = position - before.end(), after.end()
        if role := role_of(text[start:end]):
            yield VariableName(start, end, text[start:end], role)


@functools.lru_cache(maxsize=8192)
def role_of(name: str) -> Role | None:
    words = words_of(name)
    for index in reversed(range(len(words))):
        if role := _role_of_word(words[index], words[:index]):
            after = [word for word in words[index + 1 :] if not _NEUTRAL.fullmatch(word)]
            if not after or (role == "hint" and after == ["id"] and words[index] == "session"):
                return role
            if any(map(_DESCRIPTIVE.fullmatch, after)):
                return None
            # DB_PASSWORD_REPLICA holds a password, but passwordStrength is about one.
            return "token" if name.isupper() and role == "password" else "hint"
    return None


def is_qualifier(name: str) -> bool:
    """Whether a plain `key` in a section of this name is a secret one."""
    words = words_of(name)
    return any(word in ("jwt", "token", "tokens", "api", "encryption", "signing") for word in words)


def is_descriptive(name: str) -> bool:
    """Whether the name is that of an ordinary setting, such as DB_HOST, or of a public key."""
    words = words_of(name)
    return bool(words) and (bool(_DESCRIPTIVE.fullmatch(words[-1])) or "public" in words)


def _role_of_password(word: str, before: list[str]) -> Role:
    if not before:
        return "password"
    if "existing" in before or (
        word == "secret" and before[-1] in ("pull", "tls")
    ):  # a Kubernetes Secret's name
        return "hint"
    return "token" if all(map(_ACTION_OR_ERROR.fullmatch, before)) else "password"


def _role_of_word(word: str, before: list[str]) -> Role | None:
    previous = before[-1] if before else ""
    if _PASSWORD.fullmatch(word):
        return _role_of_password(word, before)
    if word == "pin":
        return "password" if previous in ("admin", "card", "sim", "security", "unlock") else None
    is_token = _TOKEN.fullmatch(word)
    if not is_token and not _HINT.fullmatch(word):
        return None
    if any(map(_NOT_PRIVATE.fullmatch, before[-2:])) and "private" not in before:
        return None
    if word in ("key", "token", "pass", "pw") and _QUALIFIER.fullmatch(previous):
        return "password" if word != "key" or previous in ("api", "secret", "jwt") else "token"
    return "token" if is_token else "hint"
