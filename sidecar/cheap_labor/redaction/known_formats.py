"""Secrets that give themselves away: by their own form, or by the syntax around them."""

import re
from collections.abc import Iterator

SecretSpan = tuple[int, int]

# Each starts with a literal, which lets `re` skip through the text at the speed of `find`.
_VENDOR_KEYS = [
    re.compile(pattern)
    for pattern in (
        r"sk-(?=[\w-]{0,200}(?:[A-Z]|[a-z0-9]{12}))[\w-]{20,}|sk_(?:live|test)_\w{16,}",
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
# These run on lower-cased text; the last group is the secret.
_IN_CONTEXT = [
    re.compile(pattern)
    for pattern in (
        r"://[^\s/:@\"']{0,200}:(?![{%<]|\$[{(]|\$[a-z_]+@|\d+/)([^\s\"']{1,300})@[\w\[]",
        r":(?![${%<])([^\s:@/\"']{1,200})@(?:tcp|unix)\(",
        r"://([\w-]{20,200})@\w",
        r"://hooks\.slack\.com/services/([\w/]{20,})",
        r"discord(?:app)?\.com/api/webhooks/([\w/-]{20,})",
        r"authorization[\"'\]]{0,2}[ \t]*[:=][ \t]*[\"']?(?:bearer|basic|token)[ \t]+([\w.~+/=-]{6,})",
        r"bearer (?=[\w.~+/=-]{0,200}\d)([\w.~+/=-]{16,})",
        r"--(?:password|passwd|token|secret|api-key)[ \t]+[\"']?(?=[^\s\"']{0,200}\d)([^\s\"'$<-][^\s\"']*)",
        r"<(?:[\w.-]{0,40}(?:password|secret|api_?key)|token)>(?![${])([^<\r\n]+)</",
        r"password[\"'] value=[\"'](?![${<])([^\"'\n]+)[\"']",
        r"password ([\"'])(?![${%])([^\s\"',)+]+)\1",
        r"identified by [\"']([^\"'\n]+)",
        r"requirepass ([^\s\"'$<]+)",
        r"env \w{0,40}(?:password|secret|token|_key) +([^\s=$]+)(?=[ \t]*(?:\r?\n|\Z))",
        r"curl [^\n]{0,200}?(?:-u|--user) [\"']?[^\s:]{1,100}:(?![$<{])([^\s\"']+)",
        r"mysql\w{0,8} (?:[^\n]{0,200}? )?-p(?![$<{]|\d+\s)([^\s\"']+)",
        r"auth ?= ?\([\"'][^\"'\n]{0,100}[\"'], ?[\"']([^\"'\n]+)",
    )
]
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----")
_KEY_END = re.compile(r"-----END [A-Z0-9 ]*PRIVATE KEY")
_KEY_PIECE = re.compile(r"(?<!\\)[A-Za-z0-9+/=]+|(?<=\\[nr])[A-Za-z0-9+/=]+")
_KEY_BODY = re.compile(r"(?:[\s\"'`,#*>\\.]|\w[\w-]*: [^\n]*|(?<=\\)[nr]|[A-Za-z0-9+/=]{16,}|\+)*+")
_LONGEST_KEY = 20_000
# A hunk or a page of output can show a key's body without its header.
_LONE_KEY_LINE = re.compile(r"\n[ \t+-]*+([A-Za-z0-9+/]{63,76}={0,2})(?=\r?\n|\Z)")
_LAST_KEY_LINE = re.compile(r"\n[ \t+-]*+([A-Za-z0-9+/=]+)\r?\n[ \t+-]*END [A-Z0-9 ]*PRIVATE KEY")
_LONG_PIECE = re.compile(r"[A-Za-z0-9+/]{40,}={0,2}")
_CODE = re.compile(r"[(){};]")
# A name and its value as two arguments, or as Kubernetes writes them.
_AS_ARGUMENT = r"""["'], ?["'](?=[^"'\n]*[a-z\d])([^"'\n]+)["'] ?\)"""
_AS_ENTRY = r"""["']?\r?\n +value: ["']?([^\s"'${]+)"""
_BESIDE_A_NAME = [
    re.compile(f"{word}(?:{_AS_ARGUMENT}|{_AS_ENTRY})") for word in ("PASSWORD", "SECRET", "TOKEN", "_KEY")
]


def keys(text: str) -> Iterator[SecretSpan]:
    """Vendors' tokens, and the bodies of private keys."""
    for pattern in _VENDOR_KEYS:
        for match in pattern.finditer(text):
            before = text[max(0, match.start() - 2) : match.start()]
            if not before[-1:].isalnum() or before[0] == "\\":
                yield match.span()
    if "PRIVATE KEY" in text:
        yield from (match.span(1) for match in _LAST_KEY_LINE.finditer(text))
        for header in _PRIVATE_KEY.finditer(text):
            yield from _key_body(text, header.end())


def credentials(text: str, lowered: str) -> Iterator[SecretSpan]:
    """What stands where only a credential would, as in a URL or a header."""
    yield from (
        match.span(match.lastindex or 0) for pattern in _IN_CONTEXT for match in pattern.finditer(lowered)
    )
    yield from (match.span(match.lastindex or 0) for each in _BESIDE_A_NAME for match in each.finditer(text))
    for match in _LONE_KEY_LINE.finditer(text):
        if match[1] != match[1].lower() and match[1] != match[1].upper():
            yield match.span(1)


def _key_body(text: str, start: int) -> Iterator[SecretSpan]:
    footer = _KEY_END.search(text, start, start + _LONGEST_KEY)
    limit = footer.start() if footer else start + _LONGEST_KEY
    body = _KEY_BODY.match(text, start, limit)
    assert body
    # Code that merely names both markers has no key between them.
    is_whole = footer and limit - body.end() < 80 and not _CODE.search(text, body.end(), limit)
    yield from (piece.span() for piece in _KEY_PIECE.finditer(text, start, limit if is_whole else body.end()))
    # Line numbers or log prefixes may break the body up.
    yield from (piece.span() for piece in _LONG_PIECE.finditer(text, start, limit))
