"""Line findings at every door."""

import json
import subprocess

import pytest

from tests.support.doors import Bridge, StdioServer, cli, hook, patch_of
from tests.support.lsp import LspClient
from tests.support.repos import Repo

PRICE, CART = "shop/price.py", "shop/cart.py"
MESSAGE = f"This imports `net_price` from {PRICE}, which no longer offers it."
FINDING = {"rule": "stale-import", "path": CART, "line": 2, "message": MESSAGE}
LINE = f"{CART}:2: {MESSAGE} [stale-import]"


@pytest.fixture
def shop(guarded):
    guarded.commit(
        {
            PRICE: "def net_price(amount):\n    return amount\n",
            CART: "import os\nfrom .price import net_price\n",
        }
    )
    return guarded


def rename(repo, *paths):
    repo.write({path: repo.read(path).replace("net_price", "gross_price") for path in paths})


def checked(repo, *flags):
    return cli("check", *flags, cwd=repo.root).stdout


def apply_fix(editor, file, problem, title):
    context = {"diagnostics": [problem], "triggerKind": 2}
    asked = {"textDocument": {"uri": file.as_uri()}, "range": problem["range"], "context": context}
    [fix] = (
        each["command"] for each in editor.request("textDocument/codeAction", asked) if title in each["title"]
    )
    editor.run(fix["command"].removeprefix("cheapLabor."), *fix["arguments"])


def test_check_warns_at_the_line_in_every_format_and_never_denies(shop):
    rename(shop, PRICE)
    assert f"WARN: {LINE}" in checked(shop, "--strict")
    report = json.loads(checked(shop, "--format", "json"))
    assert (report["action"], report["findings"]) == ("warn", [FINDING])
    assert f"::warning file={CART},line=2,title=cheap-labor::{MESSAGE}" in checked(shop, "--format", "github")
    [result] = json.loads(checked(shop, "--format", "sarif"))["runs"][0]["results"]
    assert result["ruleId"] == "stale-import"
    assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 2}
    assert LINE in checked(shop, "--paths", PRICE)
    shop.commit()
    assert LINE in checked(shop, "--base", "HEAD~1")
    rename(shop, CART)
    assert json.loads(checked(shop, "--base", "HEAD~1", "--format", "json"))["findings"] == []


def test_what_is_staged_is_read_as_it_is_staged(shop):
    rename(shop, PRICE, CART)
    shop.git("add", PRICE)
    assert LINE not in checked(shop)
    assert LINE in checked(shop, "--staged")


def test_chatgpt_is_told_in_an_edits_reply_an_assessment_and_a_commit(shop):
    chat = Bridge.armed(shop.root, "auto")
    assert f"STILL TO CHANGE: {LINE}" in chat.edit_file(path=PRICE, search="net_", replace="gross_").text
    assert MESSAGE in chat.workspace_assess_change(paths=[PRICE]).text
    rename(shop, CART)
    assert f"WARN: {LINE}" in chat.git_commit(message="Rename", files=[PRICE]).text


def test_codex_is_told_before_a_patch_in_an_assessment_and_at_the_end_of_its_turn(shop):
    hook(shop.root, "UserPromptSubmit")
    patch = patch_of(f"*** Update File: {PRICE}\n@@\n-def net_price(amount):\n+def gross_price(amount):")
    before = hook(shop.root, tool_name="apply_patch", tool_input={"command": patch})["hookSpecificOutput"]
    assert LINE in before["additionalContext"]
    assert "permissionDecision" not in before
    rename(shop, PRICE)
    with StdioServer(shop.root) as server:
        hello = {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "t", "version": "1"},
        }
        server.request("initialize", hello)
        assert server.call("workspace_assess_change", paths=[PRICE]).data["findings"] == [FINDING]
    assert hook(shop.root, "Stop") == {"systemMessage": f"WARN: {LINE}"}


def test_the_editor_shows_a_problem_at_the_line_until_it_is_dismissed(shop):
    rename(shop, PRICE)
    with LspClient(shop.root) as editor:
        [problem] = editor.until(lambda: editor.problems(shop.root / CART))
        assert (problem["range"]["start"]["line"], problem["message"]) == (1, MESSAGE)
        apply_fix(editor, shop.root / CART, problem, "Dismiss")
        editor.until(lambda: not editor.problems(shop.root / CART))
        assert "dismissed 1 line finding" in checked(shop)
        editor.run("restoreDismissed")
        editor.until(lambda: editor.problems(shop.root / CART))


def test_the_commit_that_a_twin_cites_opens_in_the_editor(shop):
    shop.commit({"a.toml": 'v = "1.4.0"\n', "b.toml": 'v = "1.4.0"\n'}, "Release 1.4")
    shop.write({"a.toml": 'v = "1.5.0"\n'})
    with LspClient(shop.root) as editor:
        [problem] = editor.until(lambda: editor.problems(shop.root / "b.toml"))
        apply_fix(editor, shop.root / "b.toml", problem, "Show commit")
        assert "Release 1.4" in str(editor.received("cheapLabor/showChanges"))


def test_a_chat_on_a_subfolder_is_quoted_nothing_from_outside_it(shop):
    shop.commit({"a.toml": 'v = "1.4.0"\n', "b.toml": 'v = "1.4.0"\n'})
    shop.write({"a.toml": 'v = "1.5.0"\n'})
    rename(shop, PRICE)
    reply = Bridge.armed(shop.root / "shop").workspace_assess_change(paths=["../a.toml", "price.py"]).text
    assert MESSAGE in reply
    assert "1.5.0" not in reply


def test_a_dismissal_outlasts_a_move_of_its_line_and_can_be_taken_back(shop):
    rename(shop, PRICE)
    assert "no line finding at" in cli("dismiss", f"{CART}:1", cwd=shop.root, code=1).stderr
    assert LINE in cli("dismiss", "cart.py:2", cwd=shop.root / "shop").stdout
    shop.write({CART: "\n" + shop.read(CART)})
    assert MESSAGE not in checked(shop)
    cli("dismiss", "--reset", cwd=shop.root)
    assert f"{CART}:3: {MESSAGE}" in checked(shop)


def test_a_rule_that_the_repositorys_own_commits_trip_is_off(shop):
    for minor in range(4):
        shop.commit({"a.toml": f'v = "1.{minor}.0"\n', "b.toml": f'v = "1.{minor}.0"\n'})
        shop.commit({"a.toml": f'v = "1.{minor}.1"\n'})
    shop.commit({"a.toml": 'v = "2.0.0"\n', "b.toml": 'v = "2.0.0"\n'})
    shop.write({"a.toml": 'v = "2.0.1"\n'})
    rename(shop, PRICE)
    report = json.loads(checked(shop, "--format", "json"))
    assert report["findings"] == [FINDING]
    assert "The rule stale-twin is off here: 4 recent commits would have tripped it." in report["notes"]


@pytest.mark.parametrize("flag", ["--depth=1", "--filter=blob:none"])
def test_a_clone_without_old_contents_loses_only_twins_says_so_and_fetches_nothing(shop, flag):
    for minor in range(3):
        shop.commit({"a.toml": f'v = "1.{minor}.0"\n', "b.toml": f'v = "1.{minor}.0"\n'})
    shop.git("config", "uploadpack.allowFilter", "true")
    clone = Repo(shop.root.with_name("clone"))
    subprocess.run(["git", "clone", "-q", flag, shop.root.as_uri(), clone.root], check=True)
    clone.write({"a.toml": 'v = "2.0.0"\n'})
    rename(clone, PRICE)
    objects = clone.git("count-objects", "-v")
    report = json.loads(checked(clone, "--format", "json"))
    assert report["findings"] == [FINDING]
    assert any("shallow or partial" in note for note in report["notes"])
    assert clone.git("count-objects", "-v") == objects


def test_a_dismissal_hides_one_line_until_the_signature_changes_again(shop):
    shop.commit({"a.py": "def pay(a):\n    pass\n", "b.py": "from a import pay\npay(1)\npay(1)\n"})
    shop.write({"a.py": "def pay(a, b):\n    pass\n"})
    cli("dismiss", "b.py:2", cwd=shop.root)
    report = checked(shop)
    assert ("b.py:2:" in report, "b.py:3:" in report) == (False, True)
    shop.write({"a.py": "def pay(a, b, c):\n    pass\n"})
    assert "b.py:2:" in checked(shop)


def test_findings_without_rules_or_history_say_what_they_rest_on(repo):
    repo.commit({"a.py": "def pay():\n    pass\n", "b.py": "from a import pay\n"})
    repo.write({"a.py": "RATE = 1\n"})
    assert "The line findings come from the diff alone." in checked(repo).splitlines()[0]
    assert checked(repo, "--format", "github").endswith("cheap-labor: warn, with 1 file checked\n")
