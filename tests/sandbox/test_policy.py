"""Which folders of the PATH Codex may search outside its sandbox."""

import os

from cheap_labor.base import environment
from cheap_labor.sandbox.policy import Policy
from cheap_labor.sandbox.policy_builder import PolicyBuilder


def test_the_project_in_another_case_is_still_the_project():
    variables = {"PATH": "/Code/Shop/.venv/bin:/usr/bin"}
    assert Policy((), ("/code/shop",), (), (), "/scratch", "none", variables).outer_path == "/usr/bin"


def test_on_macos_the_temporary_folders_that_every_sandbox_can_write_are_left_out(repo, monkeypatch):
    environment.remember({"PATH": "/private/tmp/tools:/usr/bin"})
    monkeypatch.setattr("sys.platform", "darwin")
    folders = PolicyBuilder(repo.root).plan("/scratch", "none").outer_path.split(os.pathsep)
    assert "/usr/bin" in folders and "/private/tmp/tools" not in folders
