"""Rules that name a folder or a glob, where the editor expects a file."""

import pytest

from tests.support.repos import CORE


@pytest.fixture
def editor(guarded, connect):
    """CORE has changed, and needs a migration and a page."""
    evidence = {
        "claim": "reverted",
        "command": "git log --format=%s -- src",
        "output": "Revert the rounding change",
    }
    guarded.write_artifact(
        {
            "fragileFiles": [{"path": "src/c*.py", "evidence": [evidence]}, {"path": "gone.py"}],
            "coChangePatterns": [[CORE, "migrations/"], [CORE, "docs/*.md"]],
        }
    )
    guarded.commit({"migrations/1.sql": "1\n", "docs/a.md": "a\n", "docs/b.md": "b\n"})
    guarded.touch_up(CORE)
    editor = connect(guarded.root)
    editor.until_decision("DENY")
    return editor


def marked(editor, badge):
    return {
        each["uri"].partition("/shop/")[2] for each in editor.state["decorations"] if each["badge"] == badge
    }


def test_a_missing_area_leads_to_its_files(guarded, editor):
    assert marked(editor, "○") == {"migrations", "docs/a.md", "docs/b.md"}
    [problem] = editor.until(lambda: editor.problems(guarded.root / CORE))
    places = [each["location"]["uri"] for each in problem["relatedInformation"]]
    assert places == [(guarded.root / path).as_uri() for path in ("migrations/1.sql", "docs/b.md")]

    row = editor.row("changes", "docs/*.md", "missing")
    editor.start(row["click"], row["target"])
    assert len(editor.choose("docs/b.md")["choices"]) == 2
    assert editor.received("window/showDocument")["uri"] == (guarded.root / "docs/b.md").as_uri()


def test_a_covered_area_leads_to_what_covers_it(guarded, editor):
    guarded.write({"migrations/2.sql": "2\n"})
    row = editor.row("changes", "migrations", "covered")
    assert marked(editor, "✓") == {"migrations/2.sql"}
    editor.run(row["click"], row["target"])
    [shown] = editor.received("cheapLabor/showChanges")["files"]
    assert shown["uri"] == (guarded.root / "migrations/2.sql").as_uri()


def test_verifying_a_glob_shows_in_the_lens_of_its_files(guarded, editor):
    editor.run("verify")
    editor.row("fragile", "c*.py", "VERIFIED")
    [lens] = editor.request(
        "textDocument/codeLens", {"textDocument": {"uri": (guarded.root / CORE).as_uri()}}
    )
    assert "VERIFIED" in lens["command"]["title"]


def test_only_a_rule_that_matches_nothing_is_listed_as_stale(editor):
    assert "stale rule" in editor.row("fragile", "gone.py")["description"]
    assert "team rule" in editor.row("fragile", "c*.py")["description"]
