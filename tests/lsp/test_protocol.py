"""What the Language Server Protocol asks of a server, as an editor without our extension meets it."""

import json
import os
import signal

from tests.support.doors import cli, sidecar_pid
from tests.support.repos import CORE, SCHEMA
from tests.support.reviewer import stand_in_provider, verdict


def framed(*messages):
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    return "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)


def test_a_request_before_initialize_or_after_shutdown_is_refused():
    lens = {"id": 9, "method": "textDocument/codeLens", "params": {"textDocument": {"uri": "file:///a"}}}
    assert '"code": -32002' in cli("lsp", stdin=framed(lens)).stdout
    hello = {"id": 1, "method": "initialize", "params": {"processId": None, "capabilities": {}}}
    assert '"code": -32600' in cli("lsp", stdin=framed(hello, {"id": 2, "method": "shutdown"}, lens)).stdout


def test_exit_without_shutdown_is_a_failure():
    assert cli("lsp", stdin=framed({"method": "exit"}), code=None).returncode == 1


def test_columns_are_in_the_encoding_that_was_agreed(guarded, connect):
    text = '{"manual": {"fragileFiles": [{"reason": "ééé", "path": "gone.py"}]}}'
    guarded.write({".agents/workspace.json": text})
    preferences = {"general": {"positionEncodings": ["utf-8", "utf-16"]}}
    editor = connect(guarded.root, views=False, capabilities=preferences)
    [stale] = editor.until(lambda: editor.problems(guarded.root / ".agents/workspace.json"))
    assert editor.capabilities["positionEncoding"] == "utf-16"
    assert stale["range"]["start"]["character"] == text.index('"path"')


def test_an_editor_that_knows_no_code_actions_gets_commands(guarded, connect):
    guarded.touch_up(CORE)
    editor = connect(guarded.root, views=False, capabilities={})
    place = {"line": 0, "character": 0}
    params = {
        "textDocument": {"uri": (guarded.root / CORE).as_uri()},
        "range": {"start": place, "end": place},
    }
    first, *_ = editor.request("textDocument/codeAction", params | {"context": {"diagnostics": []}})
    assert (first["title"], first["command"]) == (f"Open {SCHEMA}", "cheapLabor.open")


def test_a_wrong_argument_is_explained(guarded, connect):
    editor = connect(guarded.root, views=False)
    editor.run("explain", CORE)
    assert "one object" in editor.received("window/showMessage")["message"]


def test_a_killed_sidecar_leaves_no_problem_or_progress_behind(guarded, connect, monkeypatch):
    guarded.touch_up(CORE)
    with stand_in_provider() as provider:
        for name, value in provider.env.items():
            monkeypatch.setenv(name, value)
        editor = connect(guarded.root, views=False)
        editor.until(lambda: editor.problems(guarded.root / CORE))
        pid = sidecar_pid()

        def crash():
            os.kill(pid, signal.SIGSTOP)
            guarded.git("checkout", ".")
            os.kill(pid, signal.SIGKILL)
            return verdict()

        provider.reply = crash
        editor.start("review")
        editor.answer("window/showMessageRequest", {"title": "Send"})
        kinds = [editor.received("$/progress")["value"]["kind"] for _ in range(4)]
    assert kinds == ["begin", "end", "begin", "end"]
    editor.until(lambda: not editor.problems(guarded.root / CORE))
