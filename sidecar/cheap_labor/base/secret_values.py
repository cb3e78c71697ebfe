"""Values that are secret because of the name they are given, or the file that holds them."""

import re
from collections.abc import Iterator
from typing import Literal

from cheap_labor.base.secret_forms import Span

# In code a bare word is a variable, and in settings it is the value. Other text may hold either.
Syntax = Literal["code", "settings", "unknown"]

_LONG_VALUE = 200
_STRONG_WORDS = ("password", "passwd", "passphrase", "secret")
_WEAK_WORDS = ("token", "key", "pass", "pwd", "pw", "auth", "credential", "credentials")
_TYPE = r"(?:(?::[ \t]*[\w\[\]|.&<>?, ]{1,30}?|string) +(?== *(?:[\"']|secret\w*\()))?"
_SEPARATOR = rf"(\w{{0,40}}+)\\?[\"']?\]?[ \t]*+{_TYPE}(?::=|=>|[?+]?=(?![=~])|:(?!:))[ \t]*"
_ASSIGNMENTS = [(word, re.compile(word + _SEPARATOR)) for word in _STRONG_WORDS + _WEAK_WORDS]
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
_QUOTED = re.compile(
    r"""[bru@]?(?:(\"\"\"|''')(?s:(.{0,20000}?))\1|\\(")(.*?)\\"|(["'`])((?:\\.|(?!\5)[^\\\r\n])*))"""
)
_WORD_START = re.compile(r"[^\s\"'`]{1,400}")
_WHOLE_WORD = re.compile(r"[^\s\"'`]+")
_REST_OF_LINE = re.compile(r"\S+(?:[ \t]+[^\s#]\S*)*")
_BLOCK_MARK = re.compile(r"[|>][+-]?[ \t]*\r?\n")
_LINE_CONTENT = re.compile(r"\S(?:[^\r\n]*\S)?")
_LINE_LEAD = re.compile(r"[ \t+-]*(?:export |set |ENV )?[\"']?")
_NOT_A_SECRET = re.compile(
    r"(?:\$\{.*|\$\(.*|\$[A-Z_][A-Z\d_]*|\$[a-z_]+|\{\{.*|\{\w*\}|%s|%\(\w+\)s|<[\w -]+>|</?\w+>.*|:?\w+:|"
    r"\[REDACTED.*|\*+|\.{3}|…|[~^][\d.x]+|\d+\.\d+\.\d+|\d{1,2}|(?:/[a-z_-]+)+/?|"
    r".{1,80} .{0,80}[?:]|"
    r"(?i:none|null|nil|true|false|yes|no|undefined|str|string!?|bytes|int|bool|boolean|any|"
    r"read|write|inherit|required|optional|same-origin|include|omit))[,;)]*"
)
# `SecretStr("x")`, or the default in `env.SECRET || "x"`.
_BEFORE_LITERAL = re.compile(r"\w*Secret\w*\((?=[\"'])|[\w.\[\]()\"']{1,80} (?:\|\||\?\?|or) (?=[\"'])")
_ALONE_ON_NEXT_LINE = re.compile(r"\r?\n[ \t]+([^\s#-][^\s:=]*)(?=[ \t]*(?:\r?\n|\Z))")
_RANDOM = re.compile(r"(?=.*\d.*\d)(?=.*[A-Za-z])[A-Za-z\d+/=]{16,}")
_SHORT_SECRET_NAME = re.compile(
    r"(?i)pw|pin|salt|pepper|seed|code|key|hash|phrase|otp|cred|pass|secret|token"
)
_EXPRESSION = re.compile(
    r"[(\[{]|(?:await|new|lambda|function)\Z|[A-Za-z_][\w.:]*(?:\(|\[)|(?:self|this|os|process)\."
)
_CODE_FILE = re.compile(
    r"\.(?:pyi?|[cm]?[jt]sx?|go|rs|java|kts?|scala|swift|cs|c|cc|cpp|h|hpp|rb|php|dart|lua|exs?|vue|svelte)\Z"
)
_SETTINGS_FILE = re.compile(r"\.(?:ya?ml|ini|cfg|cnf|conf|properties|env)\Z")
_WRAPPED = re.compile(r"\(?\r?\n[ \t]+(?=[\"'])")
_ENTRY = re.compile(r"[ \t]*(?:#[ \t]*)?(?:export )?[\"']?[\w./@:-]+?[\"']?[ \t]*(?:=|:(?=\s|[\"']))[ \t]*")
_PLAIN_SETTING = re.compile(
    r"[\"']?(?:[A-Za-z._/-]{0,15}|[\d.]{1,15}|\w+://[\w.-]+(?::\d+)?(?:/[a-z]{0,12}\d?)*|[\[{])[\"']?,?"
)
_STRUCTURE = re.compile(r"#|;|-----|\[[\w .-]*\]\Z|[\[\]{},]+\Z")


def assigned(text: str, lowered: str, path: str) -> Iterator[Span]:
    syntax: Syntax = (
        "code" if _CODE_FILE.search(path) else "settings" if _SETTINGS_FILE.search(path) else "unknown"
    )
    for word, pattern in _ASSIGNMENTS:
        position = 0
        while match := pattern.search(lowered, position):
            position = match.end()
            window = max(0, match.start() - 400)
            line_start = max(window, text.rfind("\n", window, match.start()) + 1)
            prefix = _NAME_SO_FAR.search(text, max(line_start, match.start() - 60), match.start())
            assert prefix
            name = text[prefix.start() : match.end(1)]
            is_named = _names_a_secret(name, prefix[0], word, match[1])
            # As in SENDGRID_KEY, where only the value tells a secret from a CACHE_KEY.
            needs_random = not is_named and word == "key" and prefix[0].endswith("_") and not match[1]
            is_branch = text[line_start : prefix.start()].endswith(('? "', "? '"))
            if is_branch or not (is_named or needs_random):
                continue
            is_certain = word in _STRONG_WORDS or name.isupper()
            for start, end in _value(text, line_start, prefix.start(), match.end(), syntax):
                value = text[start:end]
                position = end if len(value) > _LONG_VALUE else position  # or a long line costs its square
                is_plausible = len(value) >= (8 if syntax == "code" else 4) and " " not in value
                is_label = (word == "pwd" and value.startswith("/")) or (
                    prefix[0] and value.upper() == name.upper()
                )
                is_keyword = name == "token" and value.isalpha() and value.isupper()  # as in a grammar
                if is_label or is_keyword or (needs_random and not _RANDOM.fullmatch(value)):
                    continue
                if (is_certain or is_plausible) and not _NOT_A_SECRET.fullmatch(value):
                    yield start, end


def every_value(text: str) -> Iterator[Span]:
    """In a secret file, everything but names, structure and plain settings such as `DEBUG=true`."""
    for line in _LINE_CONTENT.finditer(text):
        entry = _ENTRY.match(text, *line.span())
        if entry and text[entry.end() : line.end()].strip("="):
            is_plain = _PLAIN_SETTING.fullmatch(text, entry.end(), line.end())
            if not is_plain or (
                _SHORT_SECRET_NAME.search(entry[0]) and is_plain[0] not in ("true", "false", "{")
            ):
                quoted = _QUOTED.match(text, entry.end(), line.end())
                yield quoted.span(quoted.lastindex or 0) if quoted else (entry.end(), line.end())
        elif not _STRUCTURE.match(line[0]) and not (entry and len(line[0]) < 40):
            yield line.span()


def _names_a_secret(name: str, prefix: str, word: str, suffix: str) -> bool:
    # DB_PASSWORD_REPLICA holds a password, but PASSWORD_FILE and TOKEN_COMMA don't.
    takes_suffix = word in (*_STRONG_WORDS, "key") or (word == "token" and prefix)
    is_variant = (
        takes_suffix and name.isupper() and suffix[:1] == "_" and not _DESCRIPTIVE_SUFFIX.search(name)
    )
    if not is_variant and not _NEUTRAL_SUFFIX.fullmatch(suffix):
        return False
    if word == "key":
        return bool(_KEY_QUALIFIER.search(prefix.lower()))
    starts_a_word = not prefix[-1:].isalpha() or (prefix[-1].islower() and name[len(prefix)].isupper())
    return word in _STRONG_WORDS or starts_a_word or bool(_JOINED_QUALIFIER.search(prefix.lower()))


def _value(text: str, line_start: int, name_start: int, start: int, syntax: Syntax) -> list[Span]:
    """The spans of the value that begins at `start`: one, or one a line."""
    before = text[line_start:start]
    open_quotes = [quote for quote in "\"'`" if (before.count(quote) - before.count("\\" + quote)) % 2]
    wrapped = _WRAPPED.match(text, start) if before.rstrip().endswith("=") else None
    wrapped = wrapped or (_BEFORE_LITERAL.match(text, start) if syntax != "settings" else None)
    if syntax == "settings" and (below := _ALONE_ON_NEXT_LINE.match(text, start)):
        return [below.span(1)]
    if quoted := _QUOTED.match(text, wrapped.end() if wrapped else start):
        # As in input("password: "), where the quote closes a string.
        is_closing = quoted[5] in open_quotes and text[quoted.end(5) : quoted.end(5) + 1] in " ),;+]}.%\r\n"
        return [] if is_closing else _lines(text, quoted.span(quoted.lastindex or 0))
    if syntax != "code" and (block := _BLOCK_MARK.match(text, start)):
        deeper = re.compile(rf"(?:[ \t]{{{name_start - line_start + 1},}}[^\n]*\n?|[ \t]*\r?\n)*")
        body = deeper.match(text, block.end())
        return _lines(text, body.span()) if body else []
    bare = _WORD_START.match(text, start)
    if not bare:
        return []
    word, name = bare[0], text[name_start:start]
    is_shell_style = name.endswith("=") and name[:-1].replace("_", "A").isalnum()
    if syntax == "code":
        is_outside_code = bool(open_quotes) or "#" in before or "//" in before or before.strip().isupper()
        has_digit = any(char.isdigit() for char in word)
        is_literal = (is_shell_style and open_quotes) or (has_digit and is_outside_code) or word[0].isdigit()
        whole = _WHOLE_WORD.match(text, start) if is_literal and not _EXPRESSION.match(word) else None
        return [(start, start + len(whole[0].rstrip(",;)")))] if whole else []
    may_be_code = syntax == "unknown" and (not is_shell_style or word.rstrip(",;").endswith(tuple("()[]")))
    is_passed_on = syntax == "unknown" and word.rstrip(",;)}") == name.rstrip(" :=\"'")
    if is_passed_on or word in ("{", "[") or (may_be_code and _EXPRESSION.match(word)):
        return []
    rest = _LINE_LEAD.fullmatch(text, line_start, name_start) and _REST_OF_LINE.match(text, start)
    return [(rest or _WHOLE_WORD.match(text, start) or bare).span()]


def _lines(text: str, span: Span) -> list[Span]:
    return [line.span() for line in _LINE_CONTENT.finditer(text, *span)]
