"""A value that stands where a secret would, and the decision whether it is one."""

from typing import NamedTuple
from urllib.parse import unquote

from cheap_labor.redaction import appearance
from cheap_labor.redaction.lazy_pattern import lazy
from cheap_labor.redaction.places import Place, Syntax
from cheap_labor.redaction.sample_jwts import is_sample_jwt
from cheap_labor.redaction.variable_names import Role

SecretSpan = tuple[int, int]

_SCHEME = lazy(r"(?i)(?:bearer|basic|token|bot|apikey)(?: +|\Z)")
_ADDRESS = lazy(r"[a-z][\w+.-]*://|[\w.+-]+@[\w-]+\.[a-z.]+\Z")
_ABOUT_A_FIELD = lazy(r"(?i) (?:password|token|key)|(?:password|token|key) |[?:]\Z")
_NO_PASSWORDS = ("dummy", "wrong", "fake", "mock", "invalid", "pass", "passed", "PASS", "PASSED", "ok")
_CONSTANT = lazy(r"[A-Z]+(?:_[A-Z]+)+")
_CODE_LINE = lazy(r"\w\(|(?:const|let|var|assert) ")


class Candidate(NamedTuple):
    start: int
    end: int
    role: Role


def secret_span(candidate: Candidate, text: str, place: Place) -> SecretSpan | None:
    start, end, role = candidate
    if scheme := _SCHEME.match(text, start, end):
        start = scheme.end()
    value = text[start:end]
    # Whatever is secret in an address is a candidate of its own.
    if _ADDRESS.match(value) or appearance.is_no_secret(value):
        return None
    place = place.at(text, start)
    if place.purpose == "real":
        is_secret = _is_secret_in_use(value, role, place.syntax)
        if is_secret and _is_quoted_code(text, start, place):
            is_test_word = appearance.is_made_up(value) and not any(map(str.isdigit, value))
            is_secret = _is_secret_in_use(value, role, "code") and not is_test_word
    else:
        is_secret = _is_too_real_for_an_example(value, role, place)
    return (start, end) if is_secret else None


def _is_secret_in_use(value: str, role: Role, syntax: Syntax) -> bool:
    is_salt = len(value) >= 48 and value.count(" ") <= 4 and appearance.is_random(value.replace(" ", ""))
    if is_salt or appearance.is_random(value):
        return True
    if appearance.is_placeholder(value):
        return False
    if role == "hint":
        return len(value) >= 24 and value.isalnum() and appearance.is_strong(value) and syntax != "code"
    if role == "token":
        is_long = len(value) >= 20 and value.isalnum() and not appearance.is_name_of_a_secret(value)
        return (appearance.is_mixed(value) and " " not in value) or (is_long and syntax != "code")
    if appearance.is_label(value):
        # In settings, a sentence may well be the passphrase.
        return syntax == "settings" and not _ABOUT_A_FIELD.search(value)
    if syntax == "code":
        return not appearance.is_name_of_a_secret(value) and value not in _NO_PASSWORDS
    return not (syntax == "unknown" and _CONSTANT.fullmatch(value) and appearance.is_name_of_a_secret(value))


def _is_too_real_for_an_example(value: str, role: Role, place: Place) -> bool:
    if is_sample_jwt(value) or appearance.is_typed_noise(value):
        return False
    value = appearance.decoded(value) or unquote(value)
    if appearance.is_random(value):
        return role != "hint" or (len(value) >= 32 and "." not in value)
    if role == "hint" or appearance.is_made_up(value):
        return False
    if place.purpose == "sample":  # the settings of a test or a demo often reach a real server
        return place.syntax != "code" and role == "password" and appearance.is_strong(value)
    return appearance.is_strong(value) or (
        role == "password" and len(value) >= 8 and appearance.is_mixed(value)
    )


def _is_quoted_code(text: str, start: int, place: Place) -> bool:
    """Whether text of no known file, such as a traceback, quotes a line of code here."""
    if place.syntax != "unknown" or text[start - 1 : start] not in ("'", '"'):
        return False
    line_start = text.rfind("\n", max(0, start - 200), start) + 1
    return bool(_CODE_LINE.search(text, max(line_start, start - 200), start))
