"""Our profile and bridge behind `tunnel-client dev proxy`, where both ends are OpenAI's code."""

import base64
import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import anyio
import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from cheap_labor.tunnel import profile
from tests.support.doors import Answer, Bridge, cli, eventually, sidecar_pid
from tests.support.setup import KEY, REAL_CLIENT, TUNNEL_ID

pytestmark = pytest.mark.skipif(not REAL_CLIENT, reason="tunnel-client is not installed")

PICTURE = b"GIF89a\x01\x00\x01\x00\x00\x00\x00;"


@pytest.fixture
def url(guarded, home):
    cli("allow", guarded.root)
    profile.save(TUNNEL_ID, KEY)
    address = home / "proxy.json"
    command = [REAL_CLIENT, "dev", "proxy", "--profile-file", profile.file(), "--url-file", address]
    timeouts = ["--response-timeout", "60s", "--readiness-timeout", "60s"]
    with subprocess.Popen([*command, *timeouts], env={"HOME": str(home)}, stderr=subprocess.DEVNULL) as proxy:
        try:
            eventually(lambda: address.exists() and address.read_text().strip().endswith("}"), 60)
            yield json.loads(address.read_text())["mcp_url"]
        finally:
            proxy.terminate()


def post(url, tool, **arguments):
    message = {
        "jsonrpc": "2.0",
        "id": 0,
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments},
    }
    accept = {"Accept": "application/json, text/event-stream"}
    return httpx2.post(url, json=message, headers=accept, timeout=90, trust_env=False)


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_each_generation_opens_a_project_and_gets_a_picture(url, guarded, mode, version):
    picture = PICTURE + os.urandom(500_000)
    (guarded.root / "logo.gif").write_bytes(picture)

    async def read():
        async with (
            httpx2.AsyncClient(trust_env=False, timeout=60) as http,
            mcp.Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            assert client.protocol_version == version
            opened = await client.call_tool("init", {"project": str(guarded.root)})
            token = Answer(opened.content[0].text, False).line("session_token")
            return await client.call_tool("read_file", {"session_token": token, "paths": ["logo.gif"]})

    assert base64.b64decode(anyio.run(read).content[1].data) == picture


def test_a_long_wait_is_answered_and_holds_up_no_call_with_the_same_id(url, guarded):
    chat = Bridge.armed(guarded.root)
    waiting = chat.call("run_command", command="true", access="full")
    with ThreadPoolExecutor(9) as pool:
        began = time.monotonic()
        wait = pool.submit(post, url, "job_wait", session_token=chat.token, job=waiting.line("job"))
        words = [f"word{number}" for number in range(8)]
        guarded.write({f"{word}.txt": word for word in words})
        found = pool.map(lambda word: post(url, "grep", session_token=chat.token, pattern=word), words)
        assert all(
            f"{word}.txt" in Answer.of(each.json()).text for word, each in zip(words, found, strict=True)
        )
        assert not wait.done()
        assert Answer.of(wait.result().json()).line("state") == "waiting"
    assert time.monotonic() - began > 35


def test_a_chat_goes_on_after_the_sidecar_is_killed(url, guarded):
    token = Answer.of(post(url, "init", project=str(guarded.root)).json()).line("session_token")
    os.kill(sidecar_pid(), signal.SIGKILL)
    eventually(lambda: post(url, "git_status", session_token=token).status_code == 502)
    cli("jobs")
    assert not Answer.of(post(url, "git_status", session_token=token).json()).is_error
