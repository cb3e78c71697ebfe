"""What the Language Server Protocol asks of a server, as an editor without our extension meets it."""

import json
import os
import re
import signal
import unicodedata

import pytest

from tests.support.doors import cli, sidecar_pid
from tests.support.lsp import CAPABILITIES, LspClient
from tests.support.repos import CORE, SCHEMA
from tests.support.reviewer import stand_in_provider, verdict

HELLO = {"id": 1, "method": "initialize", "params": {"processId": None, "capabilities": {}}}
LENS = {"id": 9, "method": "textDocument/codeLens", "params": {"textDocument": {"uri": "file:///a"}}}


def framed(*messages):
    """A string is sent as it is."""
    bodies = [each if isinstance(each, str) else json.dumps({"jsonrpc": "2.0", **each}) for each in messages]
    return "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)


def error_codes(*messages):
    return sorted(map(int, re.findall(r'"code": (-\d+)', cli("lsp", stdin=framed(*messages)).stdout)))


def lenses(editor, uri):
    return editor.request("textDocument/codeLens", {"textDocument": {"uri": uri}})


def test_a_request_out_of_turn_is_refused():
    assert error_codes(LENS) == [-32002]
    assert error_codes(HELLO, HELLO | {"id": 2}) == [-32600]
    assert error_codes(HELLO, {"id": 2, "method": "shutdown"}, LENS) == [-32600]


def test_every_faulty_request_is_answered_with_its_code():
    assert error_codes(HELLO, "{no") == [-32700]
    assert error_codes(HELLO, "[]", '{"id": 2, "method": "shutdown"}') == [-32600, -32600]
    assert error_codes(HELLO, {"id": 2, "method": "$/unknown"}, {"method": "$/unknown"}) == [-32601]
    assert error_codes(HELLO, LENS | {"params": {}}) == [-32602]


def test_a_message_longer_than_one_read_arrives_whole():
    long = {"id": 2, "method": "$/unknown", "params": {"text": "x\r\n\r\n" * 200_000}}
    assert error_codes(HELLO, long, long | {"id": 3}) == [-32601, -32601]


def test_a_cancelled_request_is_still_answered():
    # A lens waits for the first drawing, which begins only with `initialized`.
    cancel = {"method": "$/cancelRequest", "params": {"id": LENS["id"]}}
    with LspClient(initialized=False) as editor:
        editor.send(LENS)
        editor.send(cancel)
        assert editor.reply(LENS["id"])["error"]["code"] == -32800


def test_capabilities_from_a_newer_protocol_do_no_harm(guarded, connect):
    newer = {"textDocument": {"hover": {"contentFormat": ["asciidoc"]}}}
    assert lenses(connect(guarded.root, views=False, capabilities=newer), (guarded.root / CORE).as_uri())


@pytest.mark.parametrize(
    ("uri", "is_local"),
    [
        ("file:{}", True),
        ("file://localhost{}", True),
        ("file://server{}", False),
        ("file://[{}", False),
        ("untitled:{}", False),
    ],
)
def test_only_a_local_files_uri_names_a_file(guarded, connect, uri, is_local):
    assert bool(lenses(connect(guarded.root), uri.format(guarded.root / CORE))) == is_local


def test_a_name_is_found_in_any_spelling_that_macos_takes(repo, connect):
    name = "Café #1 100%.py"
    repo.write_artifact({"fragileFiles": [{"path": name}]})
    repo.commit({name: ""})
    os.symlink(".git", repo.root / ".GIT")  # how a file system that ignores case looks from inside
    editor = connect(repo.root)
    for spelling in (name, name.lower(), unicodedata.normalize("NFD", name)):
        assert lenses(editor, (repo.root / spelling).as_uri()), ascii(spelling)


def test_the_root_is_let_go_with_the_last_folder(guarded, connect):
    guarded.touch_up(CORE)
    editor = connect(guarded.root, views=False)
    editor.until(lambda: editor.problems(guarded.root / CORE))
    editor.set_folders()
    editor.until(lambda: not editor.problems(guarded.root / CORE))


def test_a_folder_that_is_only_given_another_name_stays(guarded, denied):
    old, new = ({"uri": guarded.root.as_uri(), "name": name} for name in ("shop", "The shop"))
    denied.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": [new], "removed": [old]}})
    guarded.touch_up(SCHEMA)
    denied.until_decision("1 partner missing")


def test_related_places_go_only_to_an_editor_that_takes_them(guarded, connect):
    guarded.touch_up(CORE)
    for capabilities in (CAPABILITIES, {}):
        editor = connect(guarded.root, views=False, capabilities=capabilities)
        [denial] = editor.until(lambda editor=editor: editor.problems(guarded.root / CORE))
        assert SCHEMA in denial["message"]
        assert ("relatedInformation" in denial) == bool(capabilities)


def test_a_refused_progress_bar_stops_nothing_and_another_refusal_is_explained(denied):
    denied.refused = {"window/workDoneProgress/create", "cheapLabor/showChanges"}
    denied.run("verify")
    assert "1 of 1 evidence command reproduced" in denied.received("window/showMessage")["message"]
    denied.run("openChange")
    assert denied.received("window/showMessage")["message"] == "The editor couldn't do that: Not now."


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
