"""History's likeliest partners are named even where none is likely."""

import re

import pytest

from tests.support.doors import Bridge, cli
from tests.support.histories import commits
from tests.support.lsp import LspClient

HUB = "src/hub.py"


@pytest.fixture
def scattered(repo):
    """HUB mostly changes alone, and now and then with one of six other files."""
    changes = []
    for number in range(36):
        changes += [[HUB, f"lib/part{number % 6}.py"], [HUB], [HUB], [f"lib/part{number % 5}.py"]]
    commits(repo, *changes, [HUB])
    return repo


def test_explain_and_a_plan_name_weak_partners_by_their_counts(scattered):
    explained = cli("explain", HUB, cwd=scattered.root).stdout
    assert "Sometimes changes with" in explained
    assert len(re.findall(r"lib/part\d.py +6 of 109", explained)) == 3
    chat = Bridge.armed(scattered.root, "auto")
    planned = chat.plan_write(file="PLAN.md", content=f"Change {HUB}.").text
    assert "Advice, not an alarm" in planned
    assert planned.count(f"changed together with {HUB} in 6 of 109 commits") == 3


def test_the_editor_shows_weak_partners_and_opens_each_cited_commit(scattered):
    with LspClient(scattered.root) as editor:
        editor.until(lambda: "History was read" in editor.state.get("fragile", {}).get("message", ""))
        scattered.touch_up(HUB)
        advice = editor.row("changes", "Likeliest partners", "only advice")["children"]
        assert [row["description"] for row in advice] == ["lib", "in 6 of 109 commits of hub.py"] * 3
        assert editor.diagnostics == {}
        number = editor.start("explain", {"root": str(scattered.root), "path": HUB})
        offered = str(editor.choose("Change things"))
        editor.result(number)
        for row in advice:
            assert row["target"]["partner"] in offered
            cited = re.findall(r"\b[0-9a-f]{10}\b", row["tooltip"])
            assert len(cited) == 3
            assert all(commit[:8] in offered for commit in cited)
