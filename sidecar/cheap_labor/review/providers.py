"""OpenAI and OpenRouter: which one the user's variables choose, and one request to it."""

import json
import os
import ssl
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from cheap_labor.base.errors import UserError
from cheap_labor.base.redaction import MASK, redact
from cheap_labor.base.wording import one_line, shortened

TIMEOUT_SECONDS = 300.0
_LARGEST_REPLY = 2 << 20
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
        """A local server takes any word as its key, and masking "x" or "test" would garble the text."""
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
    usable = [each for each in ([named] if named else _KEYS) if _KEYS[each] in env]
    if not usable:
        wanted = _KEYS[named] if named else " or ".join(_KEYS.values())
        raise Unavailable(
            f"There is no API key. Set {wanted}, or ask ChatGPT for a review, which needs none."
        )
    if len(usable) > 1:
        raise Unavailable(f"Both API keys are set. Set {_PROVIDER} to openai or openrouter.")
    if usable == ["openrouter"]:
        url = env.get(_ENDPOINT, "https://openrouter.ai/api/v1/responses")
        return _checked(Provider("OpenRouter", env.get(_MODEL, "openai/gpt-5.6-terra"), url, env), _ENDPOINT)
    if _ENDPOINT in env and not named:
        raise Unavailable(f"{_ENDPOINT} is for OpenRouter's key only. Unset it, or set {_PROVIDER}=openai.")
    url = env.get("OPENAI_BASE_URL", "https://api.openai.com/v1").rstrip("/") + "/responses"
    return _checked(Provider("OpenAI", env.get(_MODEL, "gpt-5.6"), url, env), "OPENAI_BASE_URL")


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


def ask(provider: Provider, request: Mapping[str, Any]) -> Any:
    """The provider's JSON reply. A request costs money, so it is never repeated."""
    status, body = _exchange(provider, request)
    text = body.decode(errors="replace")
    # A refusal may quote the key, however short.
    text = provider.without_key(text) if status == 200 else text.replace(provider.key, MASK)
    try:
        reply = json.loads(text)
    except (ValueError, RecursionError):
        reply = {"error": {"message": f"its reply is not JSON: {text}"}}
    # OpenRouter reports a failure during generation with status 200.
    error = reply.get("error") if isinstance(reply, dict) else None
    if status != 200 or error:
        detail = quoted(error.get("message") if isinstance(error, dict) else error or text)
        advice = (
            f"Check {provider.key_variable}." if status in (401, 403) else "Mend that, or try again later."
        )
        raise Unavailable(f"{provider.name} answered with HTTP {status}: {detail} {advice}", reply)
    return reply


def quoted(words: object) -> str:
    return shortened(one_line(redact(str(words))), 300).rstrip(".") + "."


def _exchange(provider: Provider, request: Mapping[str, Any]) -> tuple[int, bytes]:
    import httpx2
    import openai  # slow to import, and most runs never review

    deadline = time.monotonic() + TIMEOUT_SECONDS
    body = b""
    try:
        with _client(provider) as client:
            options: Any = {"headers": _headers(provider, openai.omit)}
            reply: Any = client.post(
                provider.url, cast_to=httpx2.Response, body=request, options=options, stream=True
            )
            # A provider may send padding while its model thinks, which defeats a timeout on each read.
            for piece in reply.iter_bytes():
                body += piece
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(body) > _LARGEST_REPLY:
                    raise Unavailable(
                        f"{provider.name}'s reply is over {_LARGEST_REPLY >> 20} MB. Try again."
                    )
            return reply.status_code, body
    except openai.APIStatusError as error:
        return error.status_code, error.response.content
    except (openai.APITimeoutError, httpx2.TimeoutException, TimeoutError) as error:
        raise Unavailable(
            f"{provider.name} didn't finish within {TIMEOUT_SECONDS:g} s. Try again, or review less at once."
        ) from error
    except (openai.APIConnectionError, httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        cause = quoted(error.__cause__ or error)
        raise Unavailable(
            f"The connection to {provider.endpoint} failed: {cause} Check the network."
        ) from error


def _client(provider: Provider) -> Any:
    """Set up from the caller's variables alone, since the sidecar's own are those of whoever started it."""
    import openai

    env = {name.upper(): value for name, value in provider.env.items()}
    url = urlsplit(provider.url)
    is_direct = proxy_bypass_environment(url.hostname, {"no": env.get("NO_PROXY", "")})
    certificates = env.get("SSL_CERT_FILE")
    transport = openai.DefaultHttpxClient(
        trust_env=False,
        follow_redirects=False,
        proxy=None if is_direct else env.get(f"{url.scheme.upper()}_PROXY"),
        verify=ssl.create_default_context(cafile=certificates) if certificates else True,
    )
    return openai.OpenAI(
        api_key=provider.key,
        base_url=provider.endpoint,
        http_client=transport,
        timeout=TIMEOUT_SECONDS,
        max_retries=0,
    )


def _headers(provider: Provider, omit: object) -> dict[str, object]:
    """Overrides what the client takes from this process's variables, which OpenRouter must not get."""
    ambient = [
        line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    ]
    account = provider.env if provider.id == "openai" else {}
    return {
        **dict.fromkeys(filter(None, ambient), omit),
        "Authorization": f"Bearer {provider.key}",
        "OpenAI-Organization": account.get("OPENAI_ORG_ID", omit),
        "OpenAI-Project": account.get("OPENAI_PROJECT_ID", omit),
    }
