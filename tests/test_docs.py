"""The manual against the code."""

import re
from dataclasses import asdict
from pathlib import Path

import click

from cheap_labor.base.settings import Settings
from cheap_labor.cli import app
from cheap_labor.mcp import catalog

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def reference_table(heading):
    """The first column's code span -> the second's."""
    section = (ROOT / "docs/reference.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = (line.split("|")[1:3] for line in section.split("\n") if line.startswith("| `"))
    return {re.findall("`(.+?)`", name)[0]: re.findall("`(.+?)`", values) for name, values in rows}


def options_by_verb(group, prefix=""):
    found = {}
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            found |= options_by_verb(command, f"{name} ")
        else:
            found[prefix + name] = [
                flag for each in command.params for flag in each.opts if flag.startswith("--")
            ]
    return found


def test_the_reference_has_every_tool_and_parameter():
    assert reference_table("Tools") == {
        tool.name: list(tool.parameters.model_fields) for tool in catalog.BRIDGE_TOOLS
    }


def test_the_reference_has_every_verb_and_option():
    assert reference_table("Commands") == options_by_verb(app.root)


def test_the_reference_has_every_setting_and_default():
    assert reference_table("Settings") == {
        name: [str(value).lower()] for name, value in asdict(Settings()).items()
    }


def test_each_guarantee_names_a_test_that_exists():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs/guarantees.md").read_text()))
    defined = {
        name
        for path in ROOT.glob("tests/**/test_*.py")
        for name in re.findall(r"def (test_\w+)", path.read_text())
    }
    assert named
    assert named - defined == set()


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            headings = (
                re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor and path.exists() else []
            )
            anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            if not path.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {target}#{anchor}")
    assert broken == []
