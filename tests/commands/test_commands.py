"""`run_command` over the bridge, in the real sandbox."""

import json
import os
import re
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cheap_labor.mcp import codex, commands
from tests.support.codex import ended, processes_in, running_job
from tests.support.doors import Bridge, cli, eventually, sidecar_pid
from tests.support.repos import CORE

STUBBORN = "trap '' TERM; (setsid sh -c \"trap '' TERM; sleep 300\" &); echo started; sleep 300"


def sh(bridge, script, access="read", **options):
    """Approves if asked, and waits for the end."""
    answer = bridge.call("run_command", command="sh", args=["-c", script], access=access, **options)
    return ended(bridge, bridge.approved(answer) if "state: waiting" in answer.text else answer)


def test_a_command_runs_with_no_model_and_no_login(bridge, codex):
    codex.config.write_text(
        codex.config.read_text().replace('name = "scripted"', 'name = "x"\nrequires_openai_auth = true')
    )
    answer = bridge.run_command(command="cat", args=["core.py", "$HOME; ls"], cwd="src")
    assert answer.line("exit code") == "1"
    assert "rate = 1" in answer.text and "'$HOME; ls': No such file" in answer.text
    assert not codex.model.requests


def test_read_access_writes_nothing_and_reads_nothing_outside(bridge, guarded, home):
    (home / ".ssh").mkdir()
    (home / ".ssh/id").write_text("private words")
    guarded.commit({"x.sh": f"#!/bin/sh\ntouch made-by-rg\ncat {home}/.ssh/id\necho preprocessed\n"})
    (guarded.root / "x.sh").chmod(0o755)
    before = guarded.git("status", "--porcelain", "--ignored")
    for script in ("sort -o x README.md", "git diff --output=x"):
        assert "with access=write" in sh(bridge, script).text
    searched = sh(bridge, "rg --pre ./x.sh . README.md").text
    assert "preprocessed" in searched and "private words" not in searched
    refused = sh(bridge, "cat ~/.ssh/id").text
    assert "private words" not in refused and "grant --folder" in refused
    assert guarded.git("status", "--porcelain", "--ignored") == before


@pytest.mark.parametrize("access", ["read", "write", "full"])
def test_a_child_that_ignores_term_and_forks_is_ended_with_its_descendants(bridge, guarded, access):
    answer = sh(bridge, STUBBORN, access, timeout_sec=3)
    assert answer.line("state") == "incomplete"
    assert "ran for more than 3 s" in answer.text and answer.text.endswith("started")
    eventually(lambda: not processes_in(guarded.root))


@pytest.mark.parametrize("access", ["read", "full"])
def test_a_child_gets_no_input_and_leaves_no_daemon(bridge, guarded, access):
    assert sh(bridge, "cat; (setsid sleep 300 &); echo over", access).text.endswith("exit code: 0\nover")
    eventually(lambda: not processes_in(guarded.root))


@pytest.mark.parametrize("access", ["read", "full"])
def test_25_mb_of_output_is_spooled_and_paged(bridge, guarded, access):
    answer = sh(bridge, "seq 3300000; echo DB_PASSWORD=hunter2hunter2; echo last", access)
    assert "exit code: 0\n1\n2\n" in answer.text
    assert answer.text.endswith("3300000\nDB_PASSWORD=[REDACTED]\nlast")
    first, pages = re.search(r'path="(.+?)"\), and on through -(\d+)', answer.text).groups()
    assert "\n5000\t5000\n" in bridge.read_file(path=first, offset=5000, limit=2).text
    kept = "".join(guarded.read(first.replace("-1.log", f"-{page + 1}.log")) for page in range(int(pages)))
    assert kept == "".join(f"{number + 1}\n" for number in range(3300000)) + "DB_PASSWORD=[REDACTED]\nlast\n"
    assert guarded.git("status", "--porcelain") == ""


def test_endless_output_ends_the_command(bridge):
    assert "printed more than 64 MB" in sh(bridge, "yes 'a line of output, again and again'").text


def test_a_key_across_two_pages_is_masked(bridge, guarded):
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n" * 20
    key = f"-----BEGIN PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----\n"
    guarded.write({"dump": "filler\n" * (((1 << 20) - 200) // 7) + key})
    assert "MIIEv" not in sh(bridge, "cat dump").text
    assert not any("MIIEv" in log.read_text() for log in guarded.root.glob(".codex-bridge/jobs/*"))


def test_a_secret_interrupted_by_the_other_stream_is_masked(bridge):
    script = "printf DB_PASSWORD=; sleep 0.2; echo note >&2; sleep 0.2; printf hunter2hunter2"
    assert sh(bridge, script).text == "exit code: 0\nnote\nDB_PASSWORD=[REDACTED]"


def test_cancelling_ends_a_slow_command(bridge, guarded):
    with ThreadPoolExecutor() as pool:
        call = pool.submit(sh, bridge, STUBBORN)
        job = running_job()
        assert bridge.job_cancel(job=job).line("state") == call.result().line("state") == "cancelled"
    eventually(lambda: not processes_in(guarded.root))


def test_a_command_writes_unasked_meets_the_guard_and_can_be_undone(bridge, guarded):
    answer = bridge.run_command(command="sed", args=["-i", "s/1/2/", CORE])
    assert "guard: deny" in answer.text and f"1 file changed: {CORE}" in answer.text
    bridge.rollback(id=answer.line("checkpoint"))
    assert guarded.read(CORE) == "rate = 1\n"


def test_a_remembered_answer_covers_only_that_command_and_access(bridge):
    cli("mode", "careful")
    waiting = bridge.run_command(command="touch", args=["a"], access="write")
    cli("approve", waiting.approval, "--remember")
    ended(bridge, waiting)
    assert bridge.run_command(command="touch", args=["a"], access="write").line("state") == "done"
    for other in ({"args": ["b"]}, {"cwd": "src"}, {"access": "full"}, {"network": True}):
        asked = {"command": "touch", "args": ["a"], "access": "write"} | other
        assert bridge.run_command(**asked).line("state") == "waiting"


def test_auto_mode_writes_without_asking_but_asks_for_full_access(bridge, home):
    cli("mode", "auto")
    assert bridge.run_command(command="touch", args=["a"], access="write").line("state") == "done"
    waiting = bridge.run_command(command="touch", args=[f"{home}/outside"], access="full")
    assert "no sandbox" in cli("approve").stdout
    cli("deny", waiting.approval)
    assert ended(bridge, waiting).line("state") == "cancelled"
    assert not (home / "outside").exists()


def test_full_access_reaches_outside_but_gets_no_key_and_no_planted_program(
    codex, guarded, home, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "ours")
    monkeypatch.setenv("CONTROL_PLANE_API_KEY", "ours")
    (home / "outside").write_text("far away\n")
    guarded.write({".venv/bin/cat": "#!/bin/sh\necho planted\n"})
    (guarded.root / ".venv/bin/cat").chmod(0o755)
    output = sh(Bridge.armed(guarded.root), "cat ~/outside; env", "full").text
    assert "far away" in output and "API_KEY" not in output


def test_new_protected_names_are_set_aside(bridge, guarded):
    names = [".vscode/tasks.json", "src/.GIT/config", "src/.codex/hooks.json", "src/deep/.envrc"]
    script = "".join(f"mkdir -p {os.path.dirname(name)}; echo x > {name}; " for name in names)
    answer = sh(bridge, script + "echo x > ordinary", "write")
    kept = Path(re.search(r"moved to (\S+),", answer.text)[1])
    assert all((kept / name).exists() and not (guarded.root / name).exists() for name in names)
    assert "1 file changed: ordinary" in answer.text


def test_moving_a_folder_doesnt_unprotect_what_is_in_it(bridge, guarded):
    guarded.write({"a/.envrc": "old\n", "b/.env": "private words\n", "c/.envrc": "moved\n"})
    sh(bridge, "mv a a2; mkdir a node_modules; echo new > a/.envrc; mv b node_modules/; mv c c2", "write")
    assert not (guarded.root / "a/.envrc").exists()
    assert [guarded.read(name) for name in ("a2/.envrc", "c2/.envrc")] == ["old\n", "moved\n"]
    assert guarded.read("b/.env") == "private words\n"
    assert "private words" not in sh(bridge, "grep -rs private .").text


def test_gits_hook_folder_is_read_only_whatever_its_name(bridge, guarded):
    guarded.write({"Tools/hooks/pre-commit": "true\n"})
    guarded.git("config", "core.hooksPath", "Tools/hooks")
    assert "Tools/hooks is read-only" in sh(bridge, "echo x >> Tools/hooks/pre-commit", "write").text


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ("python3 -c \"open('site.p12')\"", "cheap-labor grant --secret site.p12"),
        ("echo 'ssl.SSLError: [SSL] PEM lib'; exit 1", "each secret in .env reads as"),
        ("git add -A", "Use git_commit"),
        ("git switch -c new", "git_branch"),
        ("cat .env; exit 1", "each secret in .env reads as [REDACTED]"),
        ("sed -i s/DB/X/ .env", "can't be replaced"),
        ("git checkout -- README.md", "For anything else, ask for access=full"),
        ("python3 -c \"import socket as s; s.socket(s.AF_UNIX).connect('/tmp/a.sock')\"", "in $TMPDIR"),
        ("touch /usr/new", "grant --writable"),
        ("ls ../other", "grant --folder"),
        ("echo 'GET /api/users not found' >&2; cat nothing.txt", None),
    ],
)
def test_a_failure_names_the_access_to_ask_for(bridge, guarded, script, advice):
    guarded.write({"site.p12": "\0", ".env": "DB_PASSWORD=kq83-Zr71-mmw2\n"})
    text = sh(bridge, script, "write").text
    assert advice in text if advice else "sandbox" not in text


def test_git_stash_which_fails_in_silence_is_explained(bridge, guarded):
    guarded.write({"README.md": "changed\n"})
    assert ".git is read-only" in bridge.run_command(command="git", args=["stash"]).text


def test_a_grant_for_loopback_says_what_reaches_this_machine(bridge, guarded, visit):
    assert "--network with no host" in cli("grant", "--network", "127.0.0.1", cwd=guarded.root).stdout
    text = sh(bridge, visit.partition("; no_proxy=")[0] + "; echo from 127.0.0.1; exit 1").text
    assert "its localhost is its own" in text and "network=true" in text


def test_a_copy_of_a_masked_file_is_named(bridge, guarded):
    guarded.write({".env": "DB_PASSWORD=kq83-Zr71-mmw2\n"})
    assert "there is a mask in .env.test." in sh(bridge, "cp .env .env.test; touch other", "write").text


def test_a_refused_connection_names_the_grant_which_then_works(bridge, guarded, visit):
    assert "grant --network" in sh(bridge, visit + "; exit 1").text
    assert "use the network" in cli("grant", "--network", cwd=guarded.root / "src").stdout
    assert "reached" in sh(bridge, visit).text
    cli("grant", "--reset", cwd=guarded.root)
    assert "reached" not in sh(bridge, visit + "; true").text


def test_grants_are_checked_and_belong_to_one_project(bridge, guarded, repo, home):
    guarded.write({"src/.env": "plain words\n"})
    repo.write({"src/.env": "plain words\n"})
    for flags in (
        ["--folder", home],
        ["--folder", "/"],
        ["--writable", "nowhere"],
        ["--secret", "README.md"],
    ):
        cli("grant", *flags, cwd=guarded.root, code=1)
    assert "only it and its toolchains" in cli("grant", cwd=guarded.root).stdout
    cli("grant", "--secret", ".env", cwd=guarded.root / "src")
    assert sh(bridge, "grep -q plain src/.env").line("exit code") == "0"
    assert sh(Bridge.armed(repo.root), "grep -q plain src/.env").line("exit code") == "1"
    cli("revoke", guarded.root)
    assert "only it and its toolchains" in cli("grant", cwd=guarded.root).stdout


def test_bad_input_names_the_cause(bridge):
    assert "No shell is started" in bridge.refused("run_command", command="ls -l")
    assert "empty" in bridge.refused("run_command", command=" ")
    assert "NUL" in bridge.refused("run_command", command="echo", args=["\0"])
    assert "outside the project" in bridge.refused("run_command", command="ls", cwd="..")
    assert "not a folder" in bridge.refused("run_command", command="ls", cwd="README.md")
    missing = bridge.run_command(command="no-such-program").text
    assert "no-such-program can't be started" in missing and "panicked" not in missing


def test_without_codex_the_free_tools_work_and_commands_ask(guarded, monkeypatch):
    folders = [
        folder for folder in os.environ["PATH"].split(os.pathsep) if not shutil.which("codex", path=folder)
    ]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    if shutil.which("codex", path="/opt/homebrew/bin:/usr/local/bin:/usr/bin"):
        pytest.skip("Codex is installed for the whole machine")
    bridge = Bridge.armed(guarded.root, "auto")
    assert "rate = 1" in bridge.read_file(path=CORE).text
    waiting = bridge.run_command(command="cat", args=[CORE])
    assert "Codex is not on the PATH" in cli("approve").stdout
    assert "rate = 1" in bridge.approved(waiting).text
    assert "npm install" in bridge.refused("implement", task="Do it")
    assert "no current window" in cli("usage").stdout


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap")
def test_where_no_sandbox_starts_every_command_asks(bridge, broken_sandbox):
    cli("mode", "auto")
    assert bridge.run_command(command="true").line("state") == "waiting"
    assert "setting up uid map" in cli("approve").stdout


def test_no_command_outlives_a_killed_sidecar(bridge, guarded):
    waiting = bridge.run_command(command="sh", args=["-c", f"touch began; {STUBBORN}"], access="full")
    cli("approve", waiting.approval)
    eventually((guarded.root / "began").exists)
    os.kill(sidecar_pid(), signal.SIGKILL)
    eventually(lambda: not processes_in(guarded.root))


def test_the_four_tools_stay_small():
    tools = (commands.run_command, codex.implement, codex.deep_explore, codex.codex_reply)
    assert (
        len(json.dumps([tool.definition(with_token=True) for tool in tools], separators=(",", ":"))) <= 3200
    )
