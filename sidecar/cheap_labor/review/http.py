"""One request to a provider. It costs money, so it is never repeated."""

import json
import ssl
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from cheap_labor import __version__
from cheap_labor.redaction.mask import MASK
from cheap_labor.review.providers import Provider, Unavailable, quoted

if TYPE_CHECKING:
    import httpx2

TIMEOUT_SECONDS = 300.0
_LARGEST_REPLY = 2 << 20
_ACCOUNT_HEADERS = {"OPENAI_ORG_ID": "OpenAI-Organization", "OPENAI_PROJECT_ID": "OpenAI-Project"}


def ask(provider: Provider, request: Mapping[str, Any]) -> Any:
    """The provider's JSON reply."""
    status, body = _post(provider, request)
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
        advice = _advice(provider, status)
        raise Unavailable(f"{provider.name} answered with HTTP {status}: {detail} {advice}", reply)
    return reply


def _advice(provider: Provider, status: int) -> str:
    if status == 401:
        return f"Check {provider.key_variable}."
    if status == 403 and provider.id == "openrouter":
        return (
            "Its moderation or one of your guardrails refused this change. Review less, or use another model."
        )
    if status == 403:
        return f"The key is known, but its project or your region may not use {provider.model}."
    return "Try again later." if status >= 500 else "Mend that, or try again later."


def _post(provider: Provider, request: Mapping[str, Any]) -> tuple[int, bytes]:
    import httpx2  # slow to import, and most sidecars never review

    deadline = time.monotonic() + TIMEOUT_SECONDS
    try:
        with _client(provider) as client, client.stream("POST", provider.url, json=request) as reply:
            return reply.status_code, _read(provider, reply, deadline)
    except (httpx2.TimeoutException, TimeoutError) as error:
        raise Unavailable(
            f"{provider.name} didn't finish within {TIMEOUT_SECONDS:g} s. Try again, or review less at once."
        ) from error
    # A SOCKS proxy is an ImportError that names the package it needs.
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, ImportError) as error:
        raise Unavailable(
            f"The connection to {provider.endpoint} failed: {quoted(error)} Check the network."
        ) from error


def _read(provider: Provider, reply: "httpx2.Response", deadline: float) -> bytes:
    """A provider may send padding while its model thinks, which defeats a timeout on each read."""
    body = b""
    for piece in reply.iter_bytes():
        body += piece
        if time.monotonic() > deadline:
            raise TimeoutError
        if len(body) > _LARGEST_REPLY:
            raise Unavailable(f"{provider.name}'s reply is over {_LARGEST_REPLY >> 20} MB. Try again.")
    return body


def _client(provider: Provider) -> "httpx2.Client":
    """Set up from the caller's variables alone, since the sidecar's own are those of whoever started it."""
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    import httpx2

    env = {name.upper(): value for name, value in provider.env.items()}
    url = urlsplit(provider.url)
    is_direct = proxy_bypass_environment(url.hostname, {"no": env.get("NO_PROXY", "")})
    certificates = env.get("SSL_CERT_FILE")
    return httpx2.Client(
        headers=_headers(provider),
        timeout=TIMEOUT_SECONDS,
        trust_env=False,
        proxy=None if is_direct else env.get(f"{url.scheme.upper()}_PROXY"),
        verify=ssl.create_default_context(cafile=certificates) if certificates else True,
    )


def _headers(provider: Provider) -> dict[str, str]:
    account = provider.env if provider.id == "openai" else {}
    return {
        "Accept": "application/json",
        "Authorization": f"Bearer {provider.key}",
        "User-Agent": f"cheap-labor/{__version__}",
        **{header: account[name] for name, header in _ACCOUNT_HEADERS.items() if name in account},
    }
