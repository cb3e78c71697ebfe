"""Which JWTs in tests and docs are safe to show.

One that is valid for decades isn't: people make such tokens to serve as API keys.
"""

import base64
import json
import time
from typing import Any

from cheap_labor.redaction import appearance
from cheap_labor.redaction.lazy_pattern import lazy

_JWT = lazy(r"[\w-]{15,}\.(eyJ[\w-]{1,2000})\.[\w=-]*")
_FEW_CLAIMS = 128
# Some servers renew a token for a while after it has expired.
_YEAR = 365 * 24 * 3600


def is_sample_jwt(value: str) -> bool:
    """Whether it has long expired, or has only the claim or two of a test's. A claim may itself be a key."""
    token = _JWT.fullmatch(value)
    if not token:
        return False
    claims = _claims(token[1])
    if any(map(appearance.is_random, json.dumps(claims).split('"'))):
        return False
    expiry = claims.get("exp")
    if isinstance(expiry, int | float) and 0 < expiry < time.time() - _YEAR:
        return True
    is_issued_to_last = "iat" in claims and "exp" in claims
    return len(token[1]) <= _FEW_CLAIMS and not is_issued_to_last


def _claims(payload: str) -> dict[str, Any]:
    try:
        return dict(json.loads(base64.urlsafe_b64decode(payload + "==")))
    except (ValueError, RecursionError):
        return {}
