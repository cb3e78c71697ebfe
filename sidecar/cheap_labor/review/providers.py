"""OpenAI and OpenRouter, and which of them the user's variables choose."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import one_line, shortened
from cheap_labor.redaction.mask import MASK, redact

_SHORTEST_KEY = 12

_PROVIDER, _MODEL, _ENDPOINT = (
    f"WORKSPACEJSON_REVIEWER_{name}" for name in ("PROVIDER", "MODEL", "BASE_URL")
)
_KEYS = {"openai": "OPENAI_API_KEY", "openrouter": "OPENROUTER_API_KEY"}


class Unavailable(UserError):
    """There is no review, and the message says why. `response` is what the provider sent, if anything."""

    def __init__(self, cause: str, response: Any = None) -> None:
        super().__init__(cause)
        self.response = response


@dataclass(frozen=True)
class Provider:
    name: str
    model: str
    url: str = field(repr=False)
    env: Mapping[str, str] = field(repr=False)

    @property
    def id(self) -> str:
        return self.name.lower()

    @property
    def key_variable(self) -> str:
        return _KEYS[self.id]

    @property
    def key(self) -> str:
        return self.env[self.key_variable]

    def without_key(self, text: str) -> str:
        """Masks the key, unless it is as short as "test": local servers take any word for a key."""
        return text.replace(self.key, MASK) if len(self.key) >= _SHORTEST_KEY else text

    @property
    def endpoint(self) -> str:
        """The URL without its login and query, either of which may hold a secret."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def choose(variables: Mapping[str, str]) -> Provider:
    env = {name: value.strip() for name, value in variables.items() if value.strip()}
    named = env.get(_PROVIDER, "").lower()
    if named and named not in _KEYS:
        raise Unavailable(f"{_PROVIDER} must be openai or openrouter. Correct it.")
    candidates = [named] if named else list(_KEYS)
    usable = [each for each in candidates if _KEYS[each] in env]
    if not usable:
        wanted = " or ".join(_KEYS[each] for each in candidates)
        raise Unavailable(
            f"There is no API key. Set {wanted}, or ask ChatGPT for a review, which needs none."
        )
    if len(usable) > 1:
        raise Unavailable(f"Both API keys are set. Set {_PROVIDER} to openai or openrouter.")
    if usable == ["openrouter"]:
        url = env.get(_ENDPOINT, "https://openrouter.ai/api/v1/responses")
        return _checked(Provider("OpenRouter", env.get(_MODEL, "openai/gpt-6.1-terra"), url, env), _ENDPOINT)
    if _ENDPOINT in env and not named:
        raise Unavailable(f"{_ENDPOINT} is for OpenRouter's key only. Unset it, or set {_PROVIDER}=openai.")
    url = env.get("OPENAI_BASE_URL", "https://api.openai.com/v1").rstrip("/") + "/responses"
    return _checked(Provider("OpenAI", env.get(_MODEL, "gpt-6.2-sol"), url, env), "OPENAI_BASE_URL")


def _checked(provider: Provider, url_variable: str) -> Provider:
    if not (provider.key.isascii() and provider.key.isprintable()):
        raise Unavailable(f"{provider.key_variable} holds a character that no key has. Paste it again.")
    try:
        parts = urlsplit(provider.url)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable:
        raise Unavailable(f"{url_variable} is not an http or https URL. Correct it.")
    return provider


def quoted(words: object) -> str:
    return shortened(one_line(redact(str(words))), 300).rstrip(".") + "."
