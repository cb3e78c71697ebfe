"""Finds secret values in text, by pattern. No span crosses a line end."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from cheap_labor.base import sensitive

# A key is a secret by its own form. A value is one only by the name or the file that holds it.
Kind = Literal["key", "value"]


class Secret(NamedTuple):
    start: int
    end: int
    kind: Kind


# Each starts with a literal, which lets `re` skip through the text at the speed of `find`.
_VENDOR_KEYS = [
    re.compile(pattern)
    for pattern in (
        r"sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}|sk_(?:live|test)_\w{16,}",
        r"rk_(?:live|test)_\w{16,}",
        r"whsec_\w{24,}",
        r"gh[pousr]_\w{20,}",
        r"github_pat_\w{22,}",
        r"glpat-[\w-]{20,}",
        r"xox[abeprs]-[\w-]{10,}",
        r"xapp-\d-[\w-]{20,}",
        r"A(?:[KS]IA[0-9A-Z]{16}|Iza[\w-]{35,}|GE-SECRET-KEY-1\w{50,})",
        r"ya29\.[\w-]{30,}",
        r"GOCSPX-[\w-]{20,}",
        r"npm_[A-Za-z0-9]{30,}",
        r"pypi-Ag[\w-]{40,}",
        r"hf_[A-Za-z0-9]{30,}",
        r"gsk_[A-Za-z0-9]{40,}",
        r"xai-[A-Za-z0-9]{40,}",
        r"dop_v1_[0-9a-f]{64}",
        r"shp(?:at|ss|ca)_[0-9a-f]{32}",
        r"hvs\.[\w-]{24,}",
        r"SG\.[\w-]{16,}\.[\w-]{16,}",
        r"eyJ[\w-]{8,2000}\.eyJ[\w-]{4,}\.[\w-]{8,}",
    )
]
# These run on lower-cased text; group 1 is the secret.
_IN_CONTEXT = [
    re.compile(pattern)
    for pattern in (
        r"://[^\s/:@\"']{0,200}:(?![${%<])([^\s/\"']{1,300})@[\w\[]",
        r"://([\w-]{20,200})@\w",
        r"://hooks\.slack\.com/services/([\w/]{20,})",
        r"discord(?:app)?\.com/api/webhooks/([\w/-]{20,})",
        r"authorization[\"'\]]{0,2}[ \t]*[:=][ \t]*[\"']?(?:bearer|basic|token)[ \t]+([\w.~+/=-]{6,})",
        r"bearer (?=[\w.~+/=-]{0,200}\d)([\w.~+/=-]{16,})",
        r"--(?:password|passwd|token|secret|api-key)[ \t]+[\"']?(?=[^\s\"']{0,200}\d)([^\s\"'$<-][^\s\"']*)",
        r"<(?:password|secret|token|api_?key)>(?![${])([^<\r\n]+)</",
    )
]
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----")
_KEY_END = re.compile(r"-----END [A-Z0-9 ]*PRIVATE KEY")
_KEY_PIECE = re.compile(r"(?<!\\)[A-Za-z0-9+/=][A-Za-z0-9+/=]*|(?<=\\[nr])[A-Za-z0-9+/=]+")
_KEY_BODY = re.compile(r"(?:[\s\"'`,#*>\\.]|\w[\w-]*: [^\n]*|(?<=\\)[nr]|[A-Za-z0-9+/=]{16,}|\+)*+")
_LONGEST_KEY = 20_000
# A hunk or a page of output can show a key's body without its header.
_LONE_KEY_LINE = re.compile(r"\n[ \t+-]*+([A-Za-z0-9+/]{63,76}={0,2})(?=\r?\n|\Z)")

_LAST_KEY_LINE = re.compile(r"\n[ \t+-]*+([A-Za-z0-9+/=]+)\r?\n[ \t+-]*END [A-Z0-9 ]*PRIVATE KEY")
_BLOCK_OPENING = re.compile(r"""[:=][ \t]*(?:[|>][+-]?[ \t]*\r?\n|[bru]?(?:\"\"\"|'''))""")

_STRONG_WORDS = ("password", "passwd", "passphrase", "secret")
_WEAK_WORDS = ("token", "key", "pass", "pwd", "auth", "credential", "credentials")
_TYPE = r"(?::[ \t]*&?(?:str|string|secretstr|final(?:\[str\])?)[ \t]*(?==))?"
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
_BARE = re.compile(r"[^\s\"'`]+")
_REST_OF_LINE = re.compile(r"[^\r\n]*?(?=[ \t]+#|[ \t]*(?:\r|\n|\Z))")
_BLOCK_MARK = re.compile(r"[|>][+-]?[ \t]*\r?\n")
_LINE_CONTENT = re.compile(r"\S(?:[^\r\n]*\S)?")
_LINE_LEAD = re.compile(r"[ \t+-]*(?:export |set |ENV )?[\"']?")
_NOT_A_SECRET = re.compile(
    r"(?:\$\{.*|\$\(.*|\$[A-Za-z_]\w*|\{\{.*|\{\w*\}|%s|%\(\w+\)s|<[\w -]+>|\[REDACTED.*|\*+|\.{3}|…|"
    r"[~^][\d.x]+|\d+\.\d+\.\d+|\d{1,2}|(?i:none|null|nil|true|false|yes|no|undefined|str|string|bytes|"
    r"int|bool|boolean|any|read|write|inherit|required|optional))[,;)]*"
)
_EXPRESSION = re.compile(
    r"[(\[{]|(?:await|new|lambda|function)\Z|[A-Za-z_][\w.:]*(?:\(|\[)|(?:self|this|os|process)\."
)
_CODE_FILE = re.compile(
    r"\.(?:pyi?|[cm]?[jt]sx?|go|rs|java|kts?|scala|swift|cs|c|cc|cpp|h|hpp|rb|php|dart|lua|exs?|vue|svelte)\Z"
)
_ENTRY = re.compile(r"[ \t]*(?:#[ \t]*)?(?:export )?[\"']?[\w./@:-]+?[\"']?[ \t]*(?:=|:(?=\s|[\"']))[ \t]*")
_PLAIN_SETTING = re.compile(
    r"[\"']?(?:[A-Za-z._/-]{0,15}|[\d.]{1,15}|\w+://[\w.-]+(?::\d+)?/?|[\[{])[\"']?,?"
)
_STRUCTURE = re.compile(r"#|;|-----|\[[\w .-]*\]\Z|[\[\]{},]+\Z")


def find_secrets(text: str, path: str | None = None) -> list[Secret]:
    """In order and without overlaps. `path` tells source code from settings and from secret files."""
    lowered = text.encode("ascii", "replace").lower().decode()  # keeps every offset
    found = [*_keys(text, lowered), *_assigned_values(text, lowered, bool(path and _CODE_FILE.search(path)))]
    if path and sensitive.is_secret_file(path):
        found += _every_value(text)
    merged: list[Secret] = []
    for secret in sorted(found):
        if merged and secret.start <= merged[-1].end:
            last = merged[-1]
            merged[-1] = Secret(last.start, max(last.end, secret.end), min(last.kind, secret.kind))
        elif secret.start < secret.end:
            merged.append(secret)
    return merged


def may_hold_long_secret(text: str) -> bool:
    """Whether a secret may span lines, so that a few lines alone can't be masked reliably."""
    names = (
        text[max(0, block.start() - 60) : block.start()].lower() for block in _BLOCK_OPENING.finditer(text)
    )
    words = _STRONG_WORDS + _WEAK_WORDS
    return "PRIVATE KEY" in text or any(word in name.rpartition("\n")[2] for name in names for word in words)


def _keys(text: str, lowered: str) -> Iterator[Secret]:
    for pattern in _VENDOR_KEYS:
        for match in pattern.finditer(text):
            before = text[max(0, match.start() - 2) : match.start()]
            if not before[-1:].isalnum() or before[0] == "\\":
                yield Secret(*match.span(), "key")
    for pattern in _IN_CONTEXT:
        yield from (Secret(*match.span(1), "value") for match in pattern.finditer(lowered))
    for header in _PRIVATE_KEY.finditer(text):
        limit = header.end() + _LONGEST_KEY
        footer = _KEY_END.search(text, header.end(), limit)
        body = _KEY_BODY.match(text, header.end(), footer.start() if footer else limit)
        assert body
        # Code that merely names both markers has no key between them.
        is_whole = (
            footer
            and (footer.start() - body.end() < 80)
            and not re.search(r"[(){};]", text[body.end() : footer.start()])
        )
        for piece in _KEY_PIECE.finditer(
            text, header.end(), footer.start() if footer and is_whole else body.end()
        ):
            yield Secret(*piece.span(), "key")
    if "PRIVATE KEY" in text:
        yield from (Secret(*match.span(1), "key") for match in _LAST_KEY_LINE.finditer(text))
    for match in _LONE_KEY_LINE.finditer(text):
        if match[1] != match[1].lower() and match[1] != match[1].upper():
            yield Secret(*match.span(1), "value")


def _assigned_values(text: str, lowered: str, in_code: bool) -> Iterator[Secret]:
    for word, pattern in _ASSIGNMENTS:
        for match in pattern.finditer(lowered):
            window = max(0, match.start() - 400)
            line_start = max(window, text.rfind("\n", window, match.start()) + 1)
            prefix = _NAME_SO_FAR.search(text, max(line_start, match.start() - 60), match.start())
            assert prefix
            name = text[prefix.start() : match.end(1)]
            if _names_a_secret(name, prefix[0], word, match[1]):
                is_certain = word in _STRONG_WORDS or name.isupper()
                for start, end in _value(text, line_start, prefix.start(), match.end(), in_code):
                    value = text[start:end]
                    if _NOT_A_SECRET.fullmatch(value) or (word == "pwd" and value.startswith("/")):
                        continue
                    if is_certain or (len(value) >= (8 if in_code else 4) and " " not in value):
                        yield Secret(start, end, "value")


def _names_a_secret(name: str, prefix: str, word: str, suffix: str) -> bool:
    if not _NEUTRAL_SUFFIX.fullmatch(suffix) and not (
        name.isupper()
        and suffix[0] == "_"
        and word in (*_STRONG_WORDS, "key", "token")
        and not _DESCRIPTIVE_SUFFIX.search(name)
        and (prefix or word != "token")
    ):
        return False
    if word == "key":
        return bool(_KEY_QUALIFIER.search(prefix.lower()))
    starts_a_word = not prefix[-1:].isalpha() or (prefix[-1].islower() and name[len(prefix)].isupper())
    return word in _STRONG_WORDS or starts_a_word or bool(_JOINED_QUALIFIER.search(prefix.lower()))


def _value(text: str, line_start: int, name_start: int, start: int, in_code: bool) -> list[tuple[int, int]]:
    """The spans of the value that begins at `start`: one, or one a line."""
    before = text[line_start:start]
    open_quotes = [quote for quote in "\"'`" if (before.count(quote) - before.count("\\" + quote)) % 2]
    if quoted := _QUOTED.match(text, start):
        if quoted[5] in open_quotes and text[quoted.end(5) : quoted.end(5) + 1] in ("", *" ),;+]}.%\r\n"):
            return []  # as in input("password: "), where the quote closes a string
        return [line.span() for line in _LINE_CONTENT.finditer(text, *quoted.span(quoted.lastindex or 0))]
    if not in_code and (block := _BLOCK_MARK.match(text, start)):
        indented = re.compile(rf"(?:[ \t]{{{name_start - line_start + 1},}}[^\n]*\n?)*").match(
            text, block.end()
        )
        return [line.span() for line in _LINE_CONTENT.finditer(text, *indented.span())] if indented else []
    bare = _BARE.match(text, start)
    if not bare:
        return []
    is_shell_style = text[start - 1] == "=" and text[name_start : start - 1].replace("_", "A").isalnum()
    if in_code:
        in_prose = bool(open_quotes) or "#" in before or "//" in before
        looks_literal = any(char.isdigit() for char in bare[0]) and (in_prose or before.strip().isupper())
        is_literal = (is_shell_style and bool(open_quotes)) or looks_literal or bare[0][0].isdigit()
        if not is_literal or _EXPRESSION.match(bare[0]):
            return []
        return [(start, start + len(bare[0].rstrip(",;)")))]
    is_call = bare[0].rstrip(",;").endswith((")", "(", "[", "]")) or not is_shell_style
    if (is_call and _EXPRESSION.match(bare[0])) or bare[0].rstrip(",;)") == text[name_start:start].rstrip(
        " :="
    ):
        return []
    rest = _REST_OF_LINE.match(text, start, start + 10_000)
    return [rest.span() if rest and _LINE_LEAD.fullmatch(text, line_start, name_start) else bare.span()]


def _every_value(text: str) -> Iterator[Secret]:
    """In a secret file, everything but names, structure and plain settings such as `DEBUG=true`."""
    for line in _LINE_CONTENT.finditer(text):
        entry = _ENTRY.match(text, *line.span())
        if entry and text[entry.end() : line.end()].strip("="):
            if not _PLAIN_SETTING.fullmatch(text, entry.end(), line.end()):
                quoted = _QUOTED.match(text, entry.end(), line.end())
                span = quoted.span(quoted.lastindex or 0) if quoted else (entry.end(), line.end())
                yield Secret(*span, "value")
        elif not _STRUCTURE.match(line[0]) and not (entry and len(line[0]) < 40):
            yield Secret(*line.span(), "value")
