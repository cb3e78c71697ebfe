"""The hook, `mcp` and the guard's tools."""

import itertools
import json

from scripts.benchmarks.inputs import file_name
from scripts.benchmarks.lab import PYTHON, Action, Lab, git_floor, process
from tests.support.doors import StdioServer, appending, cli, patch_of
from tests.support.repos import CORE, Repo

HANDSHAKE = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}


def run(lab: Lab) -> None:
    many = [file_name(number * 10) for number in range(200)]
    with StdioServer(lab.large_artifact.root) as server:
        server.request("initialize", HANDSHAKE)
        lab.row("`hook`, small artifact, a deny", denied_patch(lab.small, [CORE]), PYTHON, 1.9)
        lab.row("`hook`, large artifact, 1 path", denied_patch(lab.large_artifact, many[:1]), PYTHON, 2.2)
        lab.row("`hook`, large artifact, 200 paths", denied_patch(lab.large_artifact, many), PYTHON, 5)
        turns = itertools.count()
        lab.row(
            "`hook`, small artifact, a partner saved just before",
            denied_patch(lab.small, [CORE]),
            PYTHON,
            before=lambda: lab.small.write({"src/schema.py": f"fields = {next(turns)}\n"}),
        )
        lab.small.git("checkout", "-q", ".")
        calls = {
            "workspace_assess_change": {"paths": many},
            "workspace_get_file_context": {"path": many[0]},
            "workspace_get_cochange_partners": {"path": many[0]},
            "workspace_list_fragile_files": {},
        }
        for tool, arguments in calls.items():
            assert not server.call(tool, **arguments).is_error
            size, target = (", 200 paths", 3) if "paths" in arguments else ("", None)
            lab.row(
                f"`{tool}`, large artifact{size}",
                lambda t=tool, a=arguments: server.call(t, **a),
                PYTHON,
                target,
            )
    _launch(lab)
    _turn(lab)
    lab.row(
        "`hook`, first call, starting the sidecar",
        denied_patch(lab.small, [CORE]),
        PYTHON,
        before=lambda: cli("stop"),
        runs=5,
    )


def _event(repo: Repo, name: str, **fields: object) -> Action:
    event = {"session_id": "s", "cwd": str(repo.root), "hook_event_name": name, **fields}
    return process("cheap-labor", "hook", stdin=json.dumps(event).encode())


def denied_patch(repo: Repo, paths: list[str]) -> Action:
    action = _event(
        repo, "PreToolUse", tool_name="apply_patch", tool_input={"command": patch_of(*map(appending, paths))}
    )
    assert '"deny"' in str(action())
    return action


def _launch(lab: Lab) -> None:
    messages = [("initialize", HANDSHAKE), ("tools/list", {})]
    lines = [
        json.dumps({"jsonrpc": "2.0", "id": n, "method": m, "params": p}) + "\n"
        for n, (m, p) in enumerate(messages)
    ]
    action = process("cheap-labor", "mcp", cwd=lab.small.root, stdin="".join(lines).encode())
    assert b"workspace_assess_change" in action()
    lab.row("`mcp` from launch to `tools/list`", action, PYTHON, 5)


def _turn(lab: Lab) -> None:
    cli("check", cwd=lab.large.root)  # mines the history, so that nothing runs in the background
    status = git_floor(lab.large, "status")
    lab.row("`hook`, start of a turn, large repository", _event(lab.large, "UserPromptSubmit"), status)
    lab.row("`hook`, end of a turn, large repository", _event(lab.large, "Stop"), status)
