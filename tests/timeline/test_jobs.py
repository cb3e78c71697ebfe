"""Real Codex and sandboxed commands, with a human working beside them."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from cheap_labor.demo.fake_model import patch, shell
from tests.support.codex import DONE, ended, envelope, implement, meanwhile, update
from tests.support.doors import Bridge, cli, eventually
from tests.support.lsp import LspClient
from tests.support.repos import CORE, Repo
from tests.support.timeline import contents

RENAME = patch(envelope(update("README.md", "# Shop", "# Store")))
UNTIL_GO = "touch $TMPDIR/x began; until [ -e began.go ]; do sleep 0.05; done; rm began began.go"


def sh(bridge, script):
    cli("mode", "auto")
    return ended(bridge, bridge.run_command(command="sh", args=["-c", script], access="write"))


@contextmanager
def during_a_command(bridge, codex, repo, script=""):
    """The block runs while Codex's command does. Gives the job's future reply."""
    codex.model.script(shell(f"{script}{UNTIL_GO}", yield_time_ms=60_000), DONE)
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(implement, bridge)
        eventually((repo.root / "began").exists)
        try:
            yield reply
        finally:
            repo.write({"began.go": ""})


def test_a_job_names_the_ignored_files_that_it_destroyed_and_they_come_back(bridge, codex, guarded):
    guarded.commit({".gitignore": "*.sqlite\ndata/\n.env\n"})
    guarded.write({"dev.sqlite": b"only\0copy", "data/one.csv": "1,2\n", ".env": "TOKEN=hunter2hunter2\n"})
    before = contents(guarded.root)
    codex.model.script(shell(": > dev.sqlite; rm data/one.csv"), DONE)
    assert "2 files changed: data/one.csv, dev.sqlite" in implement(bridge).text
    bridge.rollback()
    assert contents(guarded.root) == before
    cleaned = sh(bridge, "git clean -qfdx")
    assert "2 files changed: data/one.csv, dev.sqlite" in cleaned.text
    bridge.rollback(id=cleaned.line("checkpoint"))
    assert contents(guarded.root) == before


def test_a_101_mb_file_that_a_command_overwrites_comes_back(bridge, guarded):
    with open(guarded.root / "big.bin", "wb") as file:
        file.seek((101 << 20) - 3)
        file.write(b"end")
    answer = sh(bridge, "echo small > big.bin")
    assert "1 file changed: big.bin" in answer.text
    bridge.rollback(id=answer.line("checkpoint"))
    content = (guarded.root / "big.bin").read_bytes()
    assert (len(content), content[-4:]) == (101 << 20, b"\0end")


def test_what_is_too_large_to_save_is_read_only_and_the_reply_says_so(bridge, codex, guarded):
    cli("config", "timeline_mb", "8")
    guarded.write({"huge.bin": "x" * 3_000_000} | {f"data/{name}": "x" * 1_500_000 for name in "abcd"})
    before = contents(guarded.root)
    answer = sh(bridge, "echo x > huge.bin; rm -r data huge.bin")
    assert "read-only in the sandbox: data, huge.bin" in answer.text and contents(guarded.root) == before
    codex.model.script(
        meanwhile(lambda: guarded.write({"new.bin": "x" * 3_000_000}), shell("rm new.bin")), DONE
    )
    stopped = implement(bridge)
    assert stopped.line("state") == "incomplete" and "new.bin is new and too large" in stopped.text
    assert (guarded.root / "new.bin").exists()


@pytest.mark.parametrize("layout", ["submodule", "folder of repositories"])
def test_changes_inside_other_repositories_are_named_and_undone(codex, guarded, home, layout):
    Repo.create(home / "library").commit({"inner.txt": "inner\n"})
    if layout == "submodule":
        guarded.git(
            "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(home / "library"), "lib"
        )
        project = guarded.root
    else:
        project = guarded.root.parent
        shutil.move(home / "library", project / "lib")
    bridge, before = Bridge.armed(project), contents(project)
    codex.model.script(shell("echo changed > lib/inner.txt; echo x > lib/new.txt"), DONE)
    reply = implement(bridge).text
    assert "2 files changed: lib/inner.txt, lib/new.txt" in reply and "-inner\n+changed" in reply
    assert "Codex for chat" in cli("checkpoints", cwd=project / "lib").stdout
    bridge.rollback()
    assert contents(project) == before


def test_the_humans_save_of_a_fragile_file_isnt_held_against_codex(bridge, codex, guarded):
    def save():
        guarded.write({CORE: "rate = 7\n", "README.md": guarded.read("README.md") + "by hand\n"})

    misfit = patch(envelope(update(CORE, "no such line", "x").replace(CORE, "README.md")))
    codex.model.script(RENAME, misfit, meanwhile(save, shell("echo by Codex >> README.md")), DONE)
    answer = implement(bridge)
    assert answer.line("state") == "done" and len(codex.model.requests) == 4
    assert "1 file changed: README.md" in answer.text and "+by hand" not in answer.text
    bridge.rollback()
    assert (guarded.read(CORE), guarded.read("README.md")) == ("rate = 7\n", "# Shop\nby hand\n")


def test_a_save_that_codex_overwrites_at_once_can_be_had_again(bridge, codex, guarded):
    codex.model.script(meanwhile(lambda: guarded.write({"notes.md": "mine\n"}), shell("rm notes.md")), DONE)
    implement(bridge)
    bridge.rollback()
    assert guarded.read("notes.md") == "mine\n"


def test_what_the_editor_saves_during_a_command_is_the_humans(bridge, codex, guarded):
    saved = {CORE: "rate = 7\n", ".vscode/settings.json": "{}\n"}
    with LspClient(guarded.root) as editor, during_a_command(bridge, codex, guarded, "touch made; ") as reply:
        guarded.write(saved)
        for name in saved:
            editor.notify("textDocument/didSave", {"textDocument": {"uri": (guarded.root / name).as_uri()}})
        eventually(lambda: cli("checkpoints", cwd=guarded.root).stdout.count("you  files") == 2)
    assert reply.result().line("state") == "done" and "1 file changed: made" in reply.result().text
    bridge.rollback()
    assert {name: guarded.read(name) for name in saved} == saved


def test_a_switch_of_branch_stops_the_job_and_moves_nothing_tracked(bridge, codex, guarded):
    guarded.git("checkout", "-qb", "other")
    guarded.commit({".vscode/tasks.json": "{}\n", CORE: "rate = 9\n"})
    guarded.git("checkout", "-q", "main")
    codex.model.script(RENAME)
    with during_a_command(bridge, codex, guarded) as reply:
        guarded.git("stash", "-q")
        guarded.git("checkout", "-q", "other")
        answer = reply.result()
    assert (
        answer.line("state") == "incomplete" and "branch changed under it, from main to other" in answer.text
    )
    assert "2 files changed: began, README.md" in answer.text and "was moved" not in answer.text
    assert guarded.git("status", "--porcelain", "--untracked-files=no") == ""


def test_codex_writes_nothing_on_a_branch_that_was_switched_to_while_it_thought(bridge, codex, guarded):
    codex.model.script(meanwhile(lambda: guarded.git("checkout", "-qb", "other"), RENAME), DONE)
    assert implement(bridge).line("state") == "incomplete"
    assert guarded.read("README.md") == "# Shop\n"


def test_the_humans_ide_folder_and_clones_stay(bridge, codex, guarded, home):
    Repo.create(home / "library").commit({"inner.txt": "inner\n"})

    def open_ide_and_clone():
        guarded.write({".idea/workspace.xml": "<x/>"})
        guarded.git("clone", "-q", str(home / "library"), "first")

    codex.model.script(shell("true"), meanwhile(open_ide_and_clone, RENAME))
    with during_a_command(bridge, codex, guarded) as reply:
        guarded.git("clone", "-q", str(home / "library"), "second")
    assert "was moved" not in reply.result().text and "1 file changed: README.md" in reply.result().text
    bridge.rollback()
    assert guarded.read(".idea/workspace.xml") == "<x/>"
    assert [Repo(guarded.root / name).git("status", "--porcelain") for name in ("first", "second")] == [
        "",
        "",
    ]
    assert all((guarded.root / name / ".git").is_dir() for name in ("first", "second"))


@pytest.mark.parametrize(
    "plant",
    [
        "git -C sub config core.fsmonitor ./x",
        "touch sub/.git/hooks/pre-commit",
        "git -C sub remote add origin $PWD/bare",
    ],
)
def test_a_new_repository_that_could_run_something_is_still_set_aside(bridge, codex, guarded, plant):
    codex.model.script(shell("git init -q sub"), shell(plant), DONE)
    assert "sub/.git appeared while" in implement(bridge).text
    assert not (guarded.root / "sub/.git").exists()


def test_edits_made_while_codex_waits_for_an_approval_are_the_humans(bridge, codex, guarded):
    codex.model.script(shell("touch made", sandbox_permissions="require_escalated", justification="x"), DONE)
    waiting = bridge.implement(task="Ask first.")
    guarded.write({CORE: "rate = 7\n"})
    answer = ended(bridge, bridge.approved(waiting))
    assert answer.line("state") == "done" and "1 file changed: made" in answer.text


def test_a_job_gets_only_the_plan_that_its_chat_knows(bridge, codex, guarded):
    bridge.plan_write(file="PLAN.md", content="Paint it green.")
    other = Bridge.armed(guarded.root)
    other.plan_write(file="PLAN.md", content="Paint it purple.")
    codex.model.script(DONE, DONE, DONE, DONE)
    assert "hasn't read it as it stands: PLAN.md" in implement(bridge, "First").text
    implement(other, "Second")
    implement(other, "Third", plan=False)
    bridge.plan_read()
    implement(bridge, "Fourth")
    assert ["purple" in request.text for request in codex.model.requests] == [False, True, False, True]


def test_saves_beside_a_server_that_codex_left_running_are_the_humans(bridge, codex, guarded):
    def save():
        time.sleep(0.3)
        guarded.write({"notes.md": "mine\n"})

    codex.model.script(shell("touch made; sleep 60", yield_time_ms=1000), meanwhile(save, RENAME), DONE)
    assert "2 files changed: README.md, made" in implement(bridge).text
    bridge.rollback()
    assert guarded.git("status", "--porcelain") == "?? notes.md"


def test_a_long_command_that_ends_by_itself_is_codexs_to_the_end(bridge, codex, guarded):
    def let_it_end():
        guarded.write({".git/go": ""})
        eventually((guarded.root / "late").exists)
        time.sleep(0.5)

    slow = shell("until [ -e .git/go ]; do sleep 0.05; done; sleep 0.3; touch late", yield_time_ms=300)
    codex.model.script(slow, meanwhile(let_it_end))
    assert "1 file changed: late" in implement(bridge).text


def test_removed_tool_output_is_named_and_data_beside_a_venv_comes_back(bridge, guarded):
    guarded.commit({".gitignore": "analysis/\nout/\n"})
    names = ("analysis/pyvenv.cfg", "analysis/lib/x.py", "analysis/results.csv", "out/CMakeCache.txt")
    guarded.write(dict.fromkeys(names, "x"))
    cleaned = sh(bridge, "git clean -qfdx")
    assert "not saved, as a tool makes it: analysis/lib, out" in cleaned.text
    bridge.rollback(id=cleaned.line("checkpoint"))
    assert guarded.read("analysis/results.csv") == "x"
