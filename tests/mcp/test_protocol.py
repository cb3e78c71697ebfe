import json

import anyio
import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from cheap_labor.base import state_dirs
from tests.support.doors import Answer, StdioServer, cli, post
from tests.support.repos import CORE, FORMAT, SCHEMA

MODERN = "2026-07-28"
CLIENT = {"name": "tests", "version": "1"}
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientInfo": CLIENT,
    "io.modelcontextprotocol/clientCapabilities": {},
}
FIND = {"name": "find_projects", "arguments": {}}
REQUESTS = {
    "initialize": ("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": CLIENT}),
    "call": ("tools/call", FIND),
    "discover": ("server/discover", {"_meta": ENVELOPE}),
    "modern-call": ("tools/call", {**FIND, "_meta": ENVELOPE}),
}
ORDERS = [
    "call",
    "initialize call",
    "initialize call initialize call",
    "discover modern-call",
    "discover initialize call",
    "initialize call discover modern-call",
]


def over_http(method, params):
    headers = {"MCP-Protocol-Version": MODERN, "Mcp-Method": method} if "_meta" in params else {}
    headers |= {"Mcp-Name": params["name"]} if headers and "name" in params else {}
    return json.loads(post({"jsonrpc": "2.0", "id": 0, "method": method, "params": params}, headers)[1])


@pytest.mark.parametrize("order", ORDERS)
def test_both_generations_are_answered_in_any_order(guarded, order):
    cli("allow", guarded.root)
    with StdioServer(guarded.root, "--bridge") as stdio:
        for request in (stdio.request, over_http):
            for step in order.split():
                message = request(*REQUESTS[step])
                assert "result" in message, message
                assert "call" not in step or str(guarded.root) in Answer.of(message).text


def test_the_tool_list_is_small_shallow_and_truthful(chat):
    tools = over_http("tools/list", {})["result"]["tools"]
    listing = json.dumps(tools, separators=(",", ":"))
    assert len(listing) < 16_000
    assert not any(word in listing for word in ("$ref", "anyOf", '"approved"'))
    read_only = {tool["name"] for tool in tools if tool["annotations"]["readOnlyHint"]}
    assert {"grep", "read_file", "git_diff"} <= read_only
    assert read_only.isdisjoint({"edit_file", "rollback", "git_commit", "plan_write", "git_branch"})
    assert "init" in read_only
    open_tools = [
        tool["name"] for tool in tools if "session_token" not in tool["inputSchema"].get("required", [])
    ]
    assert open_tools == ["find_projects", "create_project", "init"]
    assert len(over_http(*REQUESTS["initialize"])["result"]["instructions"]) <= 512


def test_the_socket_answers_what_tunnel_client_probes(chat):
    assert post({}, method="GET", path="/.well-known/oauth-protected-resource/mcp")[0] == 404
    assert post({}, method="GET")[0] == 405
    assert post({}, method="DELETE")[0] == 405
    assert post({"jsonrpc": "2.0", "method": "notifications/initialized"}) == (202, b"")


@pytest.mark.parametrize(("asked", "agreed"), [("2024-11-05", "2024-11-05"), ("2099-01-01", "2025-11-25")])
def test_an_unknown_version_is_answered_with_the_latest(guarded, asked, agreed):
    hello = {"protocolVersion": asked, "capabilities": {}, "clientInfo": CLIENT}
    with StdioServer(guarded.root) as stdio:
        for request in (stdio.request, over_http):
            assert request("initialize", hello)["result"]["protocolVersion"] == agreed


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("{no", -32700),
        ('[{"jsonrpc": "2.0", "id": 1, "method": "ping"}]', -32600),
        ('{"jsonrpc": "2.0", "id": 1.5, "method": "ping"}', -32600),
        ('{"jsonrpc": "2.0", "id": 1}', -32600),
        ('{"jsonrpc": "2.0", "id": 1, "method": "unknown"}', -32601),
    ],
)
def test_a_faulty_line_is_answered_and_the_server_ends_with_its_input(line, code):
    assert json.loads(cli("mcp", stdin=f"{line}\n").stdout)["error"]["code"] == code


def test_an_unknown_tool_is_a_protocol_error_that_names_the_tools(guarded):
    with StdioServer(guarded.root, "--bridge") as stdio:
        for request in (stdio.request, over_http):
            error = request("tools/call", {"name": "grpe"})["error"]
            assert error["code"] == -32602 and "grep" in error["message"]


def test_lines_longer_than_one_read_arrive_whole():
    pings = [{"jsonrpc": "2.0", "id": n, "method": "ping", "params": {"pad": "x" * 10**6}} for n in (1, 2)]
    replies = cli("mcp", stdin="".join(json.dumps(ping) + "\r\n" for ping in pings)).stdout.splitlines()
    assert {each["id"]: each["result"] for each in map(json.loads, replies)} == {1: {}, 2: {}}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_gets_each_reply_once(chat, mode):
    async def assess():
        async with (
            httpx2.AsyncClient(transport=httpx2.AsyncHTTPTransport(uds=state_dirs.bridge_socket())) as http,
            mcp.Client(streamable_http_client("http://localhost/mcp", http_client=http), mode=mode) as client,
        ):
            return await client.call_tool(
                "workspace_assess_change", {"session_token": chat.token, "paths": [CORE]}
            )

    result = anyio.run(assess)
    assert result.structured_content is None
    assert json.loads(result.content[0].text)["action"] == "deny"


def test_the_guards_four_tools_need_no_token(guarded):
    with StdioServer(guarded.root / "src") as server:
        assert len(server.request("tools/list")["result"]["tools"]) == 4
        context = server.call("workspace_get_file_context", path=CORE).data
        assert (context["fragile"], context["fragility"]["tier"], context["workspaceVersion"]) == (
            True,
            "OBSERVED",
            "0.4",
        )
        assert context["coChangePartners"] == [SCHEMA, FORMAT]
        assert (
            "doesn't make it safe"
            in server.call("workspace_get_file_context", path="README.md").data["guidance"]
        )
        assert server.call("workspace_get_cochange_partners", path="schema.py").data["partners"] == [CORE]
        assert server.call("workspace_list_fragile_files").data["files"] == [
            {"path": CORE, "reason": "rounding broke billing"}
        ]
        assessed = server.call("workspace_assess_change", paths=[CORE, SCHEMA]).data
        by_terminal = json.loads(
            cli("check", "--paths", CORE, SCHEMA, "--format", "json", cwd=guarded.root, code=2).stdout
        )
        assert assessed["assessments"] == by_terminal["assessments"]
        assert "paths" in server.call("workspace_assess_change", paths=[]).text
        assert "no tool read_file" in server.request("tools/call", {"name": "read_file"})["error"]["message"]
        guarded.write({".agents/workspace.json": "{"})
        broken = server.call("workspace_assess_change", paths=[CORE])
        assert broken.is_error
        assert "line 1" in broken.text


def test_a_large_result_is_cut_with_the_denials_first(repo):
    names = [f"file{number}.py" for number in range(200)]
    repo.write(dict.fromkeys([*names, "partner.py"], ""))
    repo.write_artifact(
        {
            "fragileFiles": [{"path": names[-1], "evidence": "broke"}],
            "coChangePatterns": [[names[-1], "partner.py"]],
        }
    )
    repo.commit()
    with StdioServer(repo.root) as server:
        data = server.call("workspace_assess_change", paths=names).data
    assert len(json.dumps(data)) <= data["characterLimit"]
    assert data["assessments"][0]["action"] == "deny"
    assert len(data["assessments"]) + data["omitted"] == 200
