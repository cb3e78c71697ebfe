from tests.support.doors import Bridge
from tests.support.repos import CORE, FORMAT, SCHEMA
from tests.support.reviewer import finding, verdict


def test_rewriting_a_reviewed_file_makes_only_its_findings_stale(guarded, connect):
    guarded.touch_up(CORE, SCHEMA, FORMAT)
    editor, chat = connect(guarded.root), Bridge.armed(guarded.root)
    chat.git_diff()
    findings = [finding(SCHEMA, 2, message="Off by one"), finding(FORMAT, 1, "info", "Too wide")]
    chat.review_record(verdict="BLOCK", findings=findings)
    [problem] = editor.until(lambda: editor.problems(guarded.root / SCHEMA))
    assert (problem["message"], problem["range"]["start"]["line"]) == ("Off by one", 1)
    assert problem["source"] == "ChatGPT review"
    assert editor.state["changes"]["rows"][-1]["label"] == "Review: BLOCK"
    assert "WARN" in editor.status("decision")

    guarded.touch_up(SCHEMA)
    editor.row("changes", "Review: BLOCK, stale: 1 file")
    editor.row("changes", "Stale: Off by one")
    editor.until(lambda: not editor.problems(guarded.root / SCHEMA))
    assert editor.row("changes", "Too wide")["label"] == "Too wide"
    assert editor.problems(guarded.root / FORMAT)

    guarded.commit()
    editor.until(lambda: not editor.rows("changes") and not editor.problems(guarded.root / FORMAT))


def test_a_review_asks_before_sending_and_covers_staged_and_untracked_files(guarded, provider, connect):
    guarded.touch_up(CORE)
    guarded.git("add", CORE)
    guarded.write({"new.py": "untracked = 1\n"})
    provider.reply = verdict("PASS", finding("new.py", 1, "warning", "Unused"))
    editor = connect(guarded.root)

    refused = editor.start("review")
    assert provider.url in editor.answer("cheapLabor/confirm", False)["detail"]
    editor.result(refused)
    assert provider.requests == []

    editor.start("review")
    editor.answer("cheapLabor/confirm", True)
    assert "PASS is no guarantee" in editor.received("window/showMessage")["message"]
    [request] = provider.requests
    assert "+untracked = 1" in request["body"]["input"]
    assert "+# changed" in request["body"]["input"]
    editor.run("openReceipt", editor.row("changes", "Review: PASS")["target"])
    assert editor.received("window/showDocument")["uri"].endswith("/verdict.json")
    assert "DENY" in editor.status("decision")


def test_a_review_with_no_key_is_unavailable(denied):
    denied.run("review")
    assert "UNAVAILABLE. There is no API key" in denied.received("window/showMessage")["message"]
