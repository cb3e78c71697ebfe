"""Values that are secret because of the name that they are given."""

import re
from collections.abc import Iterator
from typing import Literal

from cheap_labor.redaction.known_formats import SecretSpan
from cheap_labor.redaction.variable_names import ASSIGNMENTS, VariableName

# In code a bare word is a variable, and in settings it is the value. Other text may hold either.
Syntax = Literal["code", "settings", "unknown"]

_LONG_VALUE = 200
QUOTED = re.compile(
    r"""[bru@]?(?:(\"\"\"|''')(?s:(.{0,20000}?))\1|\\(")(.*?)\\"|(["'`])((?:\\.|(?!\5)[^\\\r\n])*))"""
)
_WORD_START = re.compile(r"[^\s\"'`]{1,400}")
_WHOLE_WORD = re.compile(r"[^\s\"'`]+")
_REST_OF_LINE = re.compile(r"\S+(?:[ \t]+[^\s#]\S*)*")
_BLOCK_MARK = re.compile(r"[|>][+-]?[ \t]*\r?\n")
LINE_CONTENT = re.compile(r"\S(?:[^\r\n]*\S)?")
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
_EXPRESSION = re.compile(
    r"[(\[{]|(?:await|new|lambda|function)\Z|[A-Za-z_][\w.:]*(?:\(|\[)|(?:self|this|os|process)\."
)
_CODE_FILE = re.compile(
    r"\.(?:pyi?|[cm]?[jt]sx?|go|rs|java|kts?|scala|swift|cs|c|cc|cpp|h|hpp|rb|php|dart|lua|exs?|vue|svelte)\Z"
)
_SETTINGS_FILE = re.compile(r"\.(?:ya?ml|ini|cfg|cnf|conf|properties|env)\Z")
_WRAPPED = re.compile(r"\(?\r?\n[ \t]+(?=[\"'])")


def assigned(text: str, lowered: str, path: str) -> Iterator[SecretSpan]:
    syntax = _syntax_of(path)
    for word, pattern in ASSIGNMENTS:
        position = 0
        while match := pattern.search(lowered, position):
            position = match.end()
            window = max(0, match.start() - 400)
            line_start = max(window, text.rfind("\n", window, match.start()) + 1)
            name = VariableName.of(text, line_start, word, match)
            is_branch = text[line_start : name.start].endswith(('? "', "? '"))  # as in `x ? "password" : y`
            if is_branch or not (name.says_secret or name.is_some_key):
                continue
            for start, end in _value(text, line_start, name.start, match.end(), syntax):
                if end - start > _LONG_VALUE:  # skip it, or a long line takes quadratic time
                    position = end
                if _is_secret(name, text[start:end], syntax):
                    yield start, end


def _syntax_of(path: str) -> Syntax:
    if _CODE_FILE.search(path):
        return "code"
    if _SETTINGS_FILE.search(path):
        return "settings"
    return "unknown"


def _is_secret(name: VariableName, value: str, syntax: Syntax) -> bool:
    if name.has_harmless_value(value) or not (name.says_secret or _RANDOM.fullmatch(value)):
        return False
    is_plausible = len(value) >= (8 if syntax == "code" else 4) and " " not in value
    return (name.is_emphatic or is_plausible) and not _NOT_A_SECRET.fullmatch(value)


def _value(text: str, line_start: int, name_start: int, start: int, syntax: Syntax) -> list[SecretSpan]:
    """The spans of the value that begins at `start`: one, or one a line."""
    before = text[line_start:start]
    if syntax == "settings" and (below := _ALONE_ON_NEXT_LINE.match(text, start)):
        return [below.span(1)]
    if quoted := QUOTED.match(text, _literal_start(text, before, start, syntax)):
        # As in input("password: "), where the quote closes a string.
        is_closing = (
            quoted[5] in _open_quotes(before) and text[quoted.end(5) : quoted.end(5) + 1] in " ),;+]}.%\r\n"
        )
        return [] if is_closing else _lines(text, quoted.span(quoted.lastindex or 0))
    if syntax != "code" and (block := _BLOCK_MARK.match(text, start)):
        deeper = re.compile(rf"(?:[ \t]{{{name_start - line_start + 1},}}[^\n]*\n?|[ \t]*\r?\n)*")
        body = deeper.match(text, block.end())
        return _lines(text, body.span()) if body else []
    bare = _WORD_START.match(text, start)
    return _bare_value(text, line_start, name_start, bare, syntax) if bare else []


def _literal_start(text: str, before: str, start: int, syntax: Syntax) -> int:
    """Where a quoted value would begin: at `start`, on the next line, or after some code that leads to it."""
    if before.rstrip().endswith("=") and (wrapped := _WRAPPED.match(text, start)):
        return wrapped.end()
    if syntax != "settings" and (lead := _BEFORE_LITERAL.match(text, start)):
        return lead.end()
    return start


def _bare_value(
    text: str, line_start: int, name_start: int, bare: re.Match[str], syntax: Syntax
) -> list[SecretSpan]:
    """A value with no quotes, unless it is code that computes or passes on the secret."""
    start, word = bare.start(), bare[0]
    before, name = text[line_start:start], text[name_start:start]
    is_shell_style = name.endswith("=") and name[:-1].replace("_", "A").isalnum()
    if syntax == "code":
        open_quotes = _open_quotes(before)
        is_outside_code = bool(open_quotes) or "#" in before or "//" in before or before.strip().isupper()
        has_digit = any(char.isdigit() for char in word)
        is_literal = (is_shell_style and open_quotes) or (has_digit and is_outside_code) or word[0].isdigit()
        whole = _WHOLE_WORD.match(text, start)
        if not whole or not is_literal or _EXPRESSION.match(word):
            return []
        return [(start, start + len(whole[0].rstrip(",;)")))]
    may_be_code = syntax == "unknown" and (not is_shell_style or word.rstrip(",;").endswith(tuple("()[]")))
    is_passed_on = syntax == "unknown" and word.rstrip(",;)}") == name.rstrip(" :=\"'")
    if is_passed_on or word in ("{", "[") or (may_be_code and _EXPRESSION.match(word)):
        return []
    rest = _LINE_LEAD.fullmatch(text, line_start, name_start) and _REST_OF_LINE.match(text, start)
    return [(rest or _WHOLE_WORD.match(text, start) or bare).span()]


def _open_quotes(line: str) -> list[str]:
    return [quote for quote in "\"'`" if (line.count(quote) - line.count("\\" + quote)) % 2]


def _lines(text: str, span: SecretSpan) -> list[SecretSpan]:
    return [line.span() for line in LINE_CONTENT.finditer(text, *span)]
