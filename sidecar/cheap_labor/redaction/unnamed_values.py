"""Values that no name marks. Formats are too many to list, so these go by their look and the words nearby.

A generated value is masked unless its line says that it is something else, such as a digest or an id.
A value that looks like a chosen password is masked if its line, or one just above, speaks of logging in.
"""

import re
from collections.abc import Iterator

from cheap_labor.redaction import appearance
from cheap_labor.redaction.candidates import SecretSpan
from cheap_labor.redaction.key_formats import without_public_blocks
from cheap_labor.redaction.lazy_pattern import lazy
from cheap_labor.redaction.places import Place, place_of

# Past either limit a file is data, in which ids and digests abound.
_LONGEST_FILE = 256 << 10
_MOST_GENERATED = 20
_NEAR = 160

# Our plans and saved output are full of ids too.
_MADE_BY_A_TOOL = lazy(r"\A\.codex-bridge/|(?:\.(?:svg|map|min\.\w+|lock|sum|pbxproj|resx)|-lock\.\w+)\Z")
_IN_CODE = lazy(r"""["'`](?=[^\s"'`]{0,200}?[\dA-Z])((?:[^\s"'`\\]){8,300}+)(?=["'`\\])""")
_IN_TEXT = lazy(
    r"""(?<![^\s"'`=,;<>()\[\]|])([^\s"'`=,;<>()\[\]|\\]{8,300}+={0,2}+)(?![^\s"'`,;<>()\[\]|\\])"""
)
_IN_QUERY = lazy(r"[?&][\w-]+=([\w.~%-]{20,200}+={0,2})")
_USER = lazy(r"[\w.@-]{1,60}[:/%](?!/)")
_GENERATED = lazy(r"(?:(?!sha\d|md5)[\w-]{3,40}:)?[A-Za-z\d+/_-]{20,200}={0,2}")
_ONE_CASE = lazy(r"(?:0x)?[a-f\d-]+|[A-F\d-]+")
_PATH = lazy(r".*(?:[a-z]{4}/[a-z]{3}|/[a-z]{4,}/|[-_][a-z]{4,}[-_]|\A[a-z]{4,}[-_/](?!\w{24}))")

_SOMETHING_ELSE = lazy(
    r"(?i:hash|sha\d*(?![a-z])|md5|digest|checksum|sum\b|integrity|commit|\brev(?:ision)?\b|"
    r"fingerprint|thumbprint|publi[cs]|"
    r"pubkey|etag|[ug]uid|nonce|version|ssh-|ecdsa-|alphabet|char(?!ge|t)|cert|verif|address|\bref\b|boundary|image|"
    r"site_?key|recv-key|keyserver|gpg|(?<![a-z])(?:k?ids?|class|name)(?![a-z]))|[a-z]I[dD]s?(?![a-z])"
)
# As in `connect(app_id, "…")`: what follows an id is its secret.
_NEXT_ARGUMENT = lazy(r"""(?:["'][\])])?, ?["']""")
_OF_A_PASSWORD = lazy(r"(?i)pass(?![eia])|pwd?(?![a-z])|secret|credential|psk|kennwort")
_OF_A_KEY = lazy(r"(?i)key(?![a-z])|token|auth(?!or)|login|wallet|private|client\(|connect\(|sign(?:er|ing)")
_OF_LOGGING_IN = lazy(
    r"(?i)log_?[io]n|user(?!s)|admin|\broot\b|connect|community|smtp|smb|ftp|sql|ldap|mongo|redis|wi-?fi|ssid|"
    r"account|@[\w.-]+(?:[\"'],| /)"
)


def unnamed(text: str, path: str) -> Iterator[SecretSpan]:
    place = place_of(path)
    if place.purpose == "sample" or len(text) > _LONGEST_FILE or _MADE_BY_A_TOOL.search(path):
        return
    text, generated = without_public_blocks(text), []
    words = (_IN_CODE if place.syntax == "code" else _IN_TEXT).finditer(text)
    for word in (*words, *_IN_QUERY.finditer(text)):
        if _is_generated(word[1]):
            if _is_in_use(text, word, place):
                generated.append(word.span(1))
        elif span := _chosen_password(text, word, place):
            yield span
    if len(generated) <= _MOST_GENERATED:
        yield from generated


def _is_generated(word: str) -> bool:
    if not _GENERATED.fullmatch(word) or _PATH.match(word) or appearance.is_typed_noise(word):
        return False
    return appearance.is_random(word) and not appearance.is_no_secret(word)


def _is_in_use(text: str, word: re.Match[str], place: Place) -> bool:
    before, after = _around(text, *word.span(1))
    if others := list(_SOMETHING_ELSE.finditer(before, max(0, len(before) - 40))):
        since = before[others[-1].end() :]  # as in `client_id=shop secret …`, where the nearer word counts
        is_after_an_id = others[-1][0].lower().endswith("id") and _NEXT_ARGUMENT.fullmatch(since)
        return bool(is_after_an_id or _OF_A_PASSWORD.search(since))
    if _OF_A_PASSWORD.search(before) or _OF_A_KEY.search(f"{before} {after}"):
        return True
    if place.at(text, word.start()).purpose != "real":
        return False
    if _ONE_CASE.fullmatch(word[1]):  # 40 or 64 digits are as a rule a commit or a digest
        return len(word[1]) == 32 and word[1].islower() and bool(before.strip())
    return appearance.is_strong(word[1])


def _chosen_password(text: str, word: re.Match[str], place: Place) -> SecretSpan | None:
    start, end = word.span(1)
    if user := _USER.match(text, start, end):
        start = user.end()
    value = text[start:end]
    if not appearance.is_chosen(value) or appearance.is_no_secret(word[1]):
        return None
    purpose = place.at(text, start).purpose
    if purpose == "sample" or (purpose == "prose" and appearance.is_made_up(value)):
        return None
    before, _ = _around(text, start, end)
    line_start = start - len(before)
    if _OF_A_PASSWORD.search(before[-80:]):
        return start, end
    if value.isalnum() and (value.islower() or purpose == "prose"):  # as likely a host or a product
        return None
    above = text[max(0, line_start - _NEAR) : line_start].split("\n")[-3:]
    is_near = (
        _OF_A_KEY.search(before) or _OF_LOGGING_IN.search(before) or _OF_A_PASSWORD.search("".join(above))
    )
    return (start, end) if is_near else None


def _around(text: str, start: int, end: int) -> tuple[str, str]:
    """The nearest of what stands on the line."""
    return text[max(0, start - _NEAR) : start].rpartition("\n")[2], text[end : end + 60].partition("\n")[0]
