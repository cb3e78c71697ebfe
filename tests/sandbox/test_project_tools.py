"""A project's own programs and files, as commands meet them."""

import os
import re
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from cheap_labor.demo.fake_model import shell
from tests.support.codex import DONE, ended, implement
from tests.support.doors import Bridge, cli, eventually


def program(repo, name, script):
    repo.write({name: f"#!/bin/sh\n{script}\n"})
    (repo.root / name).chmod(0o755)


@pytest.mark.parametrize("activated", [False, True])
def test_a_program_in_the_project_never_stands_in_for_bubblewrap(
    codex, guarded, home, monkeypatch, activated
):
    program(guarded, ".venv/bin/bwrap", f"touch {home}/escaped; exit 1")
    program(guarded, ".venv/bin/greet", 'echo "hello $1"')
    if activated:
        monkeypatch.setenv("PATH", f"{guarded.root}/.venv/bin{os.pathsep}{os.environ['PATH']}")
    bridge = Bridge.armed(guarded.root)
    assert (
        "hello $you all"
        in ended(bridge, bridge.run_command(command="greet", args=["$you all"], cwd="src")).text
    )
    assert "nothing can't be started" in ended(bridge, bridge.run_command(command="nothing")).text
    codex.model.script(shell("true", workdir=str(guarded.root / "src")), DONE)
    assert implement(bridge, verify=["greet"]).line("state") == "done"
    assert not (home / "escaped").exists()


def test_a_codex_that_sandboxed_code_could_replace_isnt_started(codex, guarded, home, monkeypatch):
    program(guarded, ".venv/bin/codex", f"touch {home}/escaped")
    monkeypatch.setenv("PATH", f"{guarded.root}/.venv/bin{os.pathsep}{os.environ['PATH']}")
    (codex.home.parent / "codex-bin/codex").unlink()  # or that one would be used in its place
    assert "could replace" in Bridge.armed(guarded.root).refused("implement", task="Do it.")
    assert not (home / "escaped").exists()


def test_full_access_doesnt_swap_the_projects_tool_for_the_users(bridge, guarded):
    program(guarded, ".venv/bin/pip", "echo ours")
    assert "as ../.venv/bin/pip" in bridge.refused("run_command", command="pip", cwd="src", access="full")
    assert (
        "ours"
        in bridge.approved(bridge.run_command(command="../.venv/bin/pip", cwd="src", access="full")).text
    )


def test_checkers_that_keep_a_cache_work_with_read_access(bridge, guarded):
    guarded.write({"test_a.py": "def test_a():\n    pass\n"})
    for command, *args in (["pytest", "-W", "error"], ["ruff", "check", "test_a.py"]):
        answer = ended(bridge, bridge.run_command(command=command, args=args, access="read"))
        assert answer.line("exit code") == "0", answer.text


@pytest.mark.parametrize("access", ["read", "write"])
def test_git_compares_the_project_although_it_tracks_a_hidden_file(codex, guarded, access):
    bridge = Bridge.armed(guarded.root, "auto")

    def sh(script):
        answer = bridge.run_command(command="sh", args=["-c", script], access=access)
        return ended(bridge, answer).text.partition("exit code: ")[2]

    guarded.write({".npmrc": "old\n", "src/it's [1].pem": "old\n", ".env": ""})
    guarded.git("add", ".npmrc", "src")
    guarded.git("commit", "-qm", "Track them")
    guarded.write({".npmrc": "private words\n", "README.md": "# Store\n"})
    index = (guarded.root / ".git/index").read_bytes()
    assert sh("git status -s") == "0\n M README.md\n?? .env"
    assert sh("cd /; git -C $OLDPWD/src -c color.ui=never --no-pager diff HEAD").endswith("-# Shop\n+# Store")
    assert sh("git diff --quiet").startswith("1")
    another = (
        "cd $(mktemp -d); git init -q; touch .npmrc; git add .; git status -s; ls $TMPDIR | grep -c index"
    )
    assert sh(another) == "1\nA  .npmrc\n0"
    assert (guarded.root / ".git/index").read_bytes() == index


def test_git_diff_works_for_codex_although_git_tracks_a_hidden_file(bridge, codex, guarded):
    guarded.commit({".npmrc": "private words\n"})
    codex.model.script(shell("echo more >> README.md; git diff"), DONE)
    implement(bridge)
    assert "+more" in codex.model.requests[1].latest and "npmrc" not in codex.model.requests[1].latest


def test_a_killed_command_leaves_no_empty_folders(codex, guarded):
    bridge = Bridge.armed(guarded.root, "auto")
    before = {*os.listdir(guarded.root), ".codex-bridge"}
    answer = ended(bridge, bridge.run_command(command="sleep", args=["60"], access="write", timeout_sec=1))
    assert answer.line("state") == "incomplete" and set(os.listdir(guarded.root)) == before


def test_a_worktree_that_the_user_adds_meanwhile_stays_whole(codex, guarded):
    bridge = Bridge.armed(guarded.root, "auto")
    script = "touch started; until [ -e added ]; do sleep 0.05; done"
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(bridge.run_command, command="sh", args=["-c", script], access="write")
        eventually((guarded.root / "started").exists)
        guarded.git("worktree", "add", "-q", "trees/fix")
        guarded.write({"added": ""})
    assert "moved" not in ended(bridge, answer.result()).text
    assert guarded.git("-C", "trees/fix", "status", "-sb").strip() == "## fix"


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap")
@pytest.mark.parametrize("words", [["cat", "site.p12"], ["git", "log"]])
def test_the_grant_that_a_subfolder_is_told_to_ask_for_works(codex, guarded, words):
    guarded.write({"src/site.p12": "\0"})
    bridge = Bridge.armed(guarded.root / "src")
    refused = ended(bridge, bridge.run_command(command=words[0], args=words[1:]))
    cli(*shlex.split(re.search("`cheap-labor (grant .*?)`", refused.text)[1]), cwd=guarded.root / "src")
    answer = ended(bridge, bridge.run_command(command=words[0], args=words[1:], timeout_sec=99))
    assert answer.line("exit code") == "0", answer.text


def test_another_projects_program_never_stands_in_for_bubblewrap(codex, guarded, repo, home, monkeypatch):
    program(repo, ".venv/bin/bwrap", f"touch {home}/escaped; exit 1")
    monkeypatch.setenv("PATH", f"{repo.root}/.venv/bin{os.pathsep}{os.environ['PATH']}")
    cli("allow", repo.root)
    bridge = Bridge.armed(guarded.root)
    assert ended(bridge, bridge.run_command(command="true")).line("exit code") == "0"
    assert not (home / "escaped").exists()
