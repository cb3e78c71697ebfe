"""The calls and bytes of one everyday task, through the official MCP client. It needs sympy as `--large`."""

import re
from typing import Any

import anyio
import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client

from cheap_labor.base import state_dirs
from scripts.benchmarks.lab import Lab
from tests.support.doors import cli

SOURCE, EXPORTS = "sympy/utilities/iterables.py", "sympy/utilities/__init__.py"
TESTS = "sympy/utilities/tests/test_iterables.py"
SIBLING = '''def has_single(seq):
    """Return True if ``seq`` has exactly one distinct element."""
    return len(set(seq)) == 1


'''
TEST = "def test_has_single():\n    assert has_single((1, 1))\n    assert not has_single((1, 2))\n\n\n"


def run(lab: Lab) -> None:
    if not (lab.large.root / SOURCE).exists():
        return
    head = lab.large.git("rev-parse", "HEAD")
    cli("check", cwd=lab.large.root)
    cli("allow", lab.large.root)
    cli("mode", "auto")
    calls, size = anyio.run(_task, lab.large.root.name)
    assert lab.large.git("show", "--name-only", "--format=").split() == sorted([SOURCE, EXPORTS, TESTS])
    print(f"| a whole task: {calls} calls, {size / 1000:.1f} KB both ways | | | | | 11 calls, 36 KB |")
    lab.large.git("reset", "-q", "--hard", head)
    cli("mode", "normal")


async def _task(name: str) -> tuple[int, int]:
    calls = size = 0

    async def weigh(response: httpx2.Response) -> None:
        nonlocal size
        size += len(response.request.content) + len(await response.aread())

    transport = httpx2.AsyncHTTPTransport(uds=state_dirs.bridge_socket())
    async with (
        httpx2.AsyncClient(transport=transport, event_hooks={"response": [weigh]}, timeout=60) as http,
        mcp.Client(streamable_http_client("http://localhost/mcp", http_client=http)) as client,
    ):
        session: dict[str, str] = {}

        async def call(tool: str, **arguments: Any) -> str:
            nonlocal calls
            calls += 1
            result = await client.call_tool(tool, session | arguments)
            assert not result.is_error, result
            return str(result.content[0].text)

        await client.list_tools()
        project = (await call("find_projects", query=name)).split("\n")[0]
        session["session_token"] = _after("session_token: ", await call("init", project=project))
        found = await call(
            "grep", pattern=r"\bhas_dups\b|def test_has_dups", path="sympy/utilities", context=1
        )
        start = int(re.findall(rf"{SOURCE}:(\d+):def has_dups", found)[0])
        await call("read_file", path=SOURCE, offset=start, limit=30)
        plan = f"1. Add has_single to {SOURCE}.\n2. Export it in {EXPORTS}.\n3. Test it in {TESTS}.\n"
        await call("plan_write", file="PLAN.md", content=plan)
        await call(
            "edit_pack",
            edits=[
                _before(SOURCE, "def has_dups(", SIBLING),
                _before(EXPORTS, "has_dups, has_variety", "has_single, "),
                _before(EXPORTS, "'has_dups'", "'has_single', "),
                _before(TESTS, "def test_has_dups(", TEST),
                _before(TESTS, "has_dups,", "has_single, "),
            ],
        )
        bad = await call("edit_file", path=SOURCE, search="len(set(seq)) == 1", replace="len(set(seq)) == 2")
        await call("rollback", id=_after('id="', bad))
        assert "+    return len(set(seq)) == 1" in await call("git_diff")
        await call("git_commit", message="Add has_single")
    return calls, size


def _before(path: str, anchor: str, text: str) -> dict[str, str]:
    return {"path": path, "search": anchor, "replace": text + anchor}


def _after(label: str, text: str) -> str:
    return str(re.findall(re.escape(label) + r"(\w+)", text)[0])
