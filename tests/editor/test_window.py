"""The guard in real VS Code, and one sidecar behind it."""

import json
import os
import re

import pytest
from playwright.sync_api import expect

from cheap_labor.base import state_dirs
from tests.support.doors import Bridge, eventually, sidecar_pid
from tests.support.editor import open_editor
from tests.support.repos import CORE, FORMAT, SCHEMA

pytestmark = [pytest.mark.editor, pytest.mark.timeout(600)]

CHANGES = "Current Changes"


def expect_mark(editor, path, words):
    expect(editor.explorer_label(path.rpartition("/")[2])).to_have_attribute("aria-label", re.compile(words))


def test_a_bridge_edit_changes_the_view_with_one_sidecar_across_a_reload(guarded):
    with open_editor(guarded.root) as editor:
        page = editor.page
        editor.open_file(CORE)
        expect_mark(editor, CORE, "Fragile")
        expect(page.locator(".codelens-decoration")).to_contain_text("rounding broke billing")
        pid = sidecar_pid()

        page.keyboard.type("# edited\n")
        page.keyboard.press("ControlOrMeta+S")
        expect(editor.status("decision")).to_contain_text("DENY: 2 partners missing")
        expect_mark(editor, CORE, "Denied")
        expect_mark(editor, SCHEMA, "Missing partner")
        page.keyboard.press("ControlOrMeta+Shift+M")
        expect(editor.problem("DENY")).to_contain_text("reverted once")
        expect(editor.problem("Missing partner")).to_be_visible()

        chat = Bridge.armed(guarded.root)
        chat.edit_file(path=SCHEMA, search="1", replace="2")
        expect_mark(editor, SCHEMA, "Covered partner")
        editor.show_views()
        expect(editor.row(CHANGES, "schema.py")).to_contain_text("covered")

        page.reload()
        expect(editor.row(CHANGES, "DENY")).to_contain_text("1 partner missing")
        # The user has gone over to ChatGPT, and the window has lost the focus.
        page.evaluate("document.hasFocus = () => false; window.dispatchEvent(new Event('blur'))")
        chat.edit_file(path=FORMAT, search="1", replace="2")
        expect(editor.row(CHANGES, "format.py")).to_contain_text("covered")
        expect(editor.status("decision")).to_contain_text("WARN")
        assert sidecar_pid() == pid
        page.evaluate("delete document.hasFocus; window.dispatchEvent(new Event('focus'))")

        editor.row(CHANGES, "WARN").click()
        expect(page.locator(".multiDiffEntry", has_text="schema.py")).to_contain_text("fields = 1")

        markup = "[run](command:workbench.action.quit) <b>bold</b> $(bug)"
        guarded.write_artifact({"fragileFiles": [{"path": CORE, "reason": markup, "evidence": ["seen"]}]})
        expect(editor.row(CHANGES, "<b>bold</b> $(bug)")).to_be_visible()
        chat.write_file(path=".envrc", content=markup)
        expect(editor.notification("workbench.action.quit")).to_be_visible()
        expect(editor.notification(".envrc").locator(".notification-list-item-message a")).to_have_count(0)

        editor.command("cheap-labor: Restart the Sidecar")
        editor.confirm("Restart")
        eventually(lambda: sidecar_pid() not in (pid, None))
        guarded.write({".agents/workspace.json": "{,}"})
        expect(editor.status("decision")).to_contain_text("Guard unavailable")
        expect(editor.view(CHANGES)).to_contain_text("syntax error")

        guarded.git("checkout", ".")
        page.keyboard.press("ControlOrMeta+Shift+E")
        editor.open_file(".agents/workspace.json")
        page.locator(".view-line", has_text="fragileFiles").click()
        page.keyboard.type("unsaved")
        expect(page.locator(".tab.dirty")).to_be_visible()
        editor.command("cheap-labor: Generate workspace.json")
        expect(editor.notification("has unsaved edits")).to_be_visible()
        assert guarded.git("status", "--porcelain") == ""

        editor.open_file(CORE)
        expect_mark(editor, CORE, "Fragile")
        guarded.write({".vscode/settings.json": json.dumps({"cheapLabor.decorations.enabled": False})})
        expect(editor.explorer_label("core.py")).not_to_have_attribute("aria-label", re.compile("Fragile"))


def test_the_extension_stays_off_until_the_workspace_is_trusted(guarded):
    guarded.touch_up(CORE)
    restricted = {"security.workspace.trust.enabled": True, "security.workspace.trust.startupPrompt": "never"}
    with open_editor(guarded.root, settings=restricted) as editor:
        editor.command("Workspaces: Manage Workspace Trust")
        trust = editor.page.locator(".workspace-trust-editor .monaco-button", has_text="Trust").first
        expect(trust).to_be_visible()
        expect(editor.page.locator('.activitybar a[aria-label^="cheap-labor"]')).to_have_count(0)
        assert not os.path.exists(state_dirs.sidecar_socket())
        trust.click()
        expect(editor.status("decision")).to_contain_text("DENY")
