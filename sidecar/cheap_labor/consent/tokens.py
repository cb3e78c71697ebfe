"""Session tokens. Each names one project, and only its hash is stored."""

import hashlib
import secrets
import time
from dataclasses import dataclass, field
from pathlib import Path

from cheap_labor.base import paths
from cheap_labor.base.errors import UserError
from cheap_labor.base.storage import Store
from cheap_labor.consent import grants

LIFETIME = 30 * 86400
_RENEWAL = 3600
_MOST = 1000


@dataclass
class _Token:
    folder: str
    last_used: float


@dataclass
class _Tokens:
    by_hash: dict[str, _Token] = field(default_factory=dict)


_store = Store("tokens.json", _Tokens)


def issue(folder: Path) -> str:
    token = secrets.token_hex(16)
    now = time.time()
    with _store.edit() as sessions:
        live = [item for item in sessions.by_hash.items() if now - item[1].last_used < LIFETIME]
        sessions.by_hash = dict(sorted(live, key=lambda item: item[1].last_used)[-_MOST:])
        sessions.by_hash[_hash(token)] = _Token(str(folder), now)
    return token


def folder_of(token: str) -> Path:
    key = _hash(token.strip())
    session = _store.read().by_hash.get(key)
    if (
        session is None
        or time.time() - session.last_used > LIFETIME
        or not grants.covering(Path(session.folder))
    ):
        raise UserError(
            "That session_token is unknown, expired or revoked. Call init(project) for a new one."
        )
    if time.time() - session.last_used > _RENEWAL:
        with _store.edit() as sessions:
            if key in sessions.by_hash:
                sessions.by_hash[key].last_used = time.time()
    return Path(session.folder)


def folders() -> set[Path]:
    return {Path(session.folder) for session in _store.read().by_hash.values()}


def revoke(folder: Path) -> int:
    """Ends the sessions at or below `folder`, and counts them."""
    with _store.edit(withdraws=True) as sessions:
        before = sessions.by_hash
        sessions.by_hash = {key: s for key, s in before.items() if paths.relative(folder, s.folder) is None}
        return len(before) - len(sessions.by_hash)


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
