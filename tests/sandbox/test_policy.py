"""Which folders of the PATH Codex may search outside its sandbox."""

import os

import pytest

from cheap_labor.base import environment
from cheap_labor.sandbox import toolchains
from cheap_labor.sandbox.policy import Policy
from cheap_labor.sandbox.policy_builder import Means, PolicyBuilder
from tests.support.sandbox_fixtures import on_path, put


@pytest.fixture
def as_on_macos(home, monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    monkeypatch.setattr("os.confstr", lambda name: str(home))


def test_the_project_in_another_case_is_still_the_project():
    variables = {"PATH": "/Code/Shop/.venv/bin:/usr/bin"}
    assert Policy((), ("/code/shop",), (), (), "/scratch", "none", variables).outer_path == "/usr/bin"


def test_on_macos_the_temporary_folders_that_every_sandbox_can_write_are_left_out(repo, as_on_macos):
    environment.remember({"PATH": "/private/tmp/tools:/usr/bin"})
    folders = PolicyBuilder(repo.root).plan(Means("/scratch", "none")).outer_path.split(os.pathsep)
    assert "/usr/bin" in folders and "/private/tmp/tools" not in folders


def test_on_macos_git_and_node_find_the_settings_that_they_insist_on(repo, home, as_on_macos, monkeypatch):
    for name in ("brew/bin/git", "brew/Cellar/git", "brew/etc/gitconfig", "brew/etc/my.cnf"):
        put(home / name, "")
    on_path(monkeypatch, home / "brew/bin")
    policy = PolicyBuilder(repo.root).plan(Means("/scratch", "none"))
    settings = policy.variables["GIT_CONFIG_GLOBAL"]
    assert policy.shows(settings) and repo.git("config", "-f", settings, "user.name") == "Test"
    assert policy.shows(f"{home}/brew/etc/gitconfig") and not policy.shows(f"{home}/brew/etc/my.cnf")
    assert not policy.shows(f"{home}/.gitconfig")
    assert "/System/Library/OpenSSL" in toolchains.of_user(policy.variables, policy.can_change)
    assert "dangerously_allow_all_unix_sockets" not in str(policy.config())
