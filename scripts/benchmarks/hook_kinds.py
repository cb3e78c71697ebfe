"""Codex's two kinds of hook on the same denied patch, as Codex itself times them."""

import json
import os
import queue
import statistics
import sys

from codex_cli_bin import bundled_codex_path

from cheap_labor.app_server import AppServer
from cheap_labor.base import environment
from cheap_labor.demo.fake_model import FakeModel, patch, say
from cheap_labor.setup.managed_toml import HOOK
from scripts.benchmarks.lab import Lab
from tests.support.doors import appending, patch_of
from tests.support.repos import CORE

# The best case for an `mcp_tool` hook: a bare server that hands its arguments to the hook's door.
GATE = """
import json, sys
from cheap_labor.launch import wire
for request in filter(lambda message: "id" in message, map(json.loads, sys.stdin)):
    method, params = request["method"], request.get("params")
    reply = {"error": {"code": -32601, "message": "no such method"}}
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "gate", "version": "1"}}
        reply = {"result": {"protocolVersion": params["protocolVersion"], **about}}
    elif method == "tools/list":
        reply = {"result": {"tools": [{"name": "gate", "inputSchema": {"type": "object"}}]}}
    elif method == "tools/call":
        event = wire.sized(json.dumps(params["arguments"]).encode())
        answer = wire.read_to_end(wire.open_door("hook", event))
        reply = {"result": {"content": [{"type": "text", "text": answer.decode()}]}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""
EVENT = {"cwd": "${cwd}", "tool_input": {"command": "${tool_input.command}"}}
TOOL_HOOK = {"type": "mcp_tool", "server": "gate", "tool": "gate", "input": EVENT}
SERVER = {"command": sys.executable, "args": ["-c", GATE]}


def run(lab: Lab) -> None:
    (lab.home / "codex-bin").mkdir(exist_ok=True)
    if not (codex := lab.home / "codex-bin/codex").exists():
        codex.symlink_to(bundled_codex_path())
    environment.remember({"PATH": f"{codex.parent}{os.pathsep}{os.environ['PATH']}"})
    command, tool = (statistics.median(denials(lab, hook, SERVER)[1:]) for hook in (HOOK, TOOL_HOOK))
    lab.report("the installed command hook in Codex, a deny", command, "an `mcp_tool` hook", tool)


def denials(lab: Lab, hook: dict, server: dict) -> list[float]:
    """The seconds that each denial took."""
    root, notices = str(lab.small.root), queue.SimpleQueue()
    steps = [patch(patch_of(appending(CORE))) for _ in range(1 + lab.runs)]
    config = {"mcp_servers.gate": server, "hooks.PreToolUse": [{"matcher": "^apply_patch$", "hooks": [hook]}]}
    with FakeModel(*steps, say("done")) as model:
        model.configure(codex_home := lab.home / f"codex-{os.urandom(4).hex()}")
        env = {"CODEX_HOME": str(codex_home)}
        with AppServer(lab.home, config=config, env=env, on_notification=lambda *n: notices.put(n)) as codex:
            (listed,) = codex.request("hooks/list", {"cwds": [root]})["data"][0]["hooks"]
            trust = {"hooks.state": {listed["key"]: {"trusted_hash": listed["currentHash"]}}}
            thread = {"cwd": root, "sandbox": "read-only", "approvalPolicy": "never", "config": trust}
            thread_id = codex.request("thread/start", thread)["thread"]["id"]
            codex.request("turn/start", {"threadId": thread_id, "input": [{"type": "text", "text": "Go."}]})
            runs = []
            while (notice := notices.get(timeout=120))[0] != "turn/completed":
                if notice[0] == "hook/completed":
                    runs.append(notice[1]["run"])
    assert [each["status"] for each in runs] == ["blocked"] * len(steps), json.dumps(runs[:1])
    return [each["durationMs"] / 1000 for each in runs]
