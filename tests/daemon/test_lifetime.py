import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import cheap_labor
from cheap_labor.base import state_dirs, storage
from tests.support.doors import Bridge, StdioServer, appending, cli, eventually, hook, patch_of, sidecar_pid
from tests.support.repos import CORE, Repo


def is_denied(repo):
    return "deny" in json.dumps(hook(repo.root, tool_input={"command": patch_of(appending(CORE))}))


def has_ended(pid):
    try:
        process = psutil.Process(pid)
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    except psutil.NoSuchProcess:
        return True


def kill_sidecar():
    os.kill(pid := sidecar_pid(), signal.SIGKILL)
    eventually(lambda: has_ended(pid))


def test_many_first_calls_start_one_private_sidecar(guarded, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not for the sidecar")
    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(is_denied, [guarded] * 6))
    assert cli("logs").stdout.count("started, pid") == 1
    sidecar = psutil.Process(sidecar_pid())
    assert sidecar.net_connections("inet") == []
    assert "OPENAI_API_KEY" not in sidecar.environ()
    assert stat.S_IMODE(os.stat(state_dirs.socket_folder()).st_mode) == 0o700
    assert "running already" in cli("serve", code=1).stderr
    cli("stop")
    eventually(lambda: has_ended(sidecar.pid))
    assert sidecar_pid() is None


def test_serve_runs_in_the_foreground_until_signalled():
    with subprocess.Popen(["cheap-labor", "serve"], stderr=subprocess.DEVNULL) as process:
        assert eventually(sidecar_pid) == process.pid
        process.terminate()
        assert process.wait(30) == 0
    assert not os.path.exists(state_dirs.sidecar_socket())


def test_a_long_state_path_still_gets_a_socket(guarded, home, monkeypatch):
    monkeypatch.setenv("CHEAP_LABOR_HOME", str(home / ("long " * 30)))
    assert is_denied(guarded)
    assert len(json.loads(cli("status", "--json").stdout)["bridgeSocket"]) < 104
    cli("stop")
    shutil.rmtree(state_dirs.socket_folder())


def test_the_doors_reconnect_after_a_crash(guarded):
    with StdioServer(guarded.root) as server:
        assert server.call("workspace_assess_change", paths=[CORE]).data["action"] == "deny"
        kill_sidecar()
        assert server.call("workspace_assess_change", paths=[CORE]).data["action"] == "deny"
    kill_sidecar()
    assert is_denied(guarded)


def test_a_call_in_flight_gets_an_error_and_its_job_is_lost(guarded):
    chat = Bridge.armed(guarded.root)
    job = chat.write_file(path=".envrc", content="x").line("job")
    with StdioServer(guarded.root, "--bridge") as server, ThreadPoolExecutor() as pool:
        arguments = {"session_token": chat.token, "job": job}
        waiting = pool.submit(server.request, "tools/call", {"name": "job_wait", "arguments": arguments})
        eventually(lambda: "call job_wait" in cli("logs").stdout)
        kill_sidecar()
        assert "restarted" in waiting.result(30)["error"]["message"]
        assert server.call("job_wait", **arguments).line("state") == "lost"


def test_an_upgrade_replaces_the_sidecar_once_its_jobs_end(guarded, home, monkeypatch):
    installed = shutil.copytree(Path(cheap_labor.__file__).parent, home / "site/cheap_labor")
    monkeypatch.setenv("PYTHONPATH", str(home / "site"))
    waiting = Bridge.armed(guarded.root).write_file(path=".envrc", content="x")
    old = sidecar_pid()
    (installed / "__init__.py").write_text('__version__ = "99.0.0"\n')
    assert is_denied(guarded)
    assert sidecar_pid() == old
    cli("approve", waiting.approval)
    eventually(lambda: has_ended(old))
    assert is_denied(guarded)
    assert json.loads(cli("status", "--json").stdout)["version"] == "99.0.0"


def test_an_idle_sidecar_exits_but_not_under_a_client(guarded):
    with StdioServer(guarded.root) as server:
        cli("config", "idle_minutes", "0.01")
        server.request("ping")
        kill_sidecar()
        server.request("ping")
        sidecar = psutil.Process(sidecar_pid())
        with pytest.raises(psutil.TimeoutExpired):
            sidecar.wait(1.5)
    eventually(lambda: has_ended(sidecar.pid))
    assert "stopping: idle" in cli("logs").stdout


def test_broken_clients_harm_nobody(guarded):
    assert is_denied(guarded)
    pid = sidecar_pid()
    for junk in (b"", b"GET / HTTP/1.1\r\n\r\n", b"000000000900half"):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(state_dirs.sidecar_socket())
            connection.sendall(junk)
    with StdioServer(guarded.root) as server:
        server.process.stdin.write(b"not json\n")
        server.send({"id": "mine", "method": "ping"})
        assert any(json.loads(line).get("id") == "mine" for line in server.process.stdout)
    assert is_denied(guarded)
    assert sidecar_pid() == pid


@pytest.mark.parametrize("damage", [b"", b'{"version": 1, "data": {"by_root": 3, "folders": 3}}', b"\xff\0"])
def test_damaged_state_is_set_aside_and_grants_nothing(guarded, damage):
    chat = Bridge.armed(guarded.root, "auto")
    saved = chat.checkpoint().line("checkpoint")
    chat.write_file(path=".envrc", content="x")
    cli("base", "main", cwd=guarded.root), cli("waive", "README.md", CORE, "--reason", "x", cwd=guarded.root)
    cli("stop")
    for pattern in ("*.json", "*.toml"):
        for path in storage.state_path().rglob(pattern):
            path.write_bytes(damage)
    assert is_denied(guarded)
    chat.refused("git_status")
    assert Bridge().init(project=str(guarded.root)).line("state") == "waiting"
    # Settings that can't be read at all take their tightest values.
    assert ("Mode: careful" if damage == b"\xff\0" else "Mode: normal") in cli("mode").stdout
    fresh = Bridge.armed(guarded.root)
    assert saved in fresh.checkpoints().text
    fresh.checkpoint()
    assert [path.read_bytes() for path in storage.state_path().glob("grants.json.damaged-*")] == [damage]


def test_state_from_a_newer_version_is_left_alone(guarded):
    state_dirs.make_folders()
    storage.state_path("grants.json").write_text('{"version": 99, "data": {}}')
    assert "newer" in cli("allow", guarded.root, code=1).stderr
    assert is_denied(guarded)
    assert "99" in storage.state_path("grants.json").read_text()


def test_a_moved_or_deleted_project_says_so(guarded, home):
    chat = Bridge.armed(guarded.root)
    chat.git_status()
    guarded.root.rename(home / "moved")
    assert "moved or deleted" in chat.refused("write_file", path="a", content="a")
    assert not guarded.root.exists()
    (home / "moved").rename(guarded.root)
    chat.git_status()


def test_the_tiny_clients_import_next_to_nothing():
    probe = "import sys, cheap_labor.launch.entry, cheap_labor.launch.hook; print(*sys.modules)"
    env = {"PYTHONPATH": str(Path(cheap_labor.__file__).parents[1])}
    loaded = subprocess.run(
        [sys.executable, "-S", "-c", probe], env=env, capture_output=True, text=True
    ).stdout.split()
    assert "cheap_labor.launch.wire" in loaded
    assert {"re", "json", "socket", "typing", "pathlib", "subprocess"}.isdisjoint(loaded)


def test_a_sidecar_started_with_no_environment_uses_the_terminals_git_settings(guarded, home, monkeypatch):
    program = shutil.which("cheap-labor")
    subprocess.run([program, "hook"], input=b"{}", env={"HOME": str(home), "PATH": "/nowhere"}, check=True)
    Repo(home).write({"settings/git/ignore": "*.private\n"})
    guarded.write({"notes.private": ""})
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "settings"))
    assert "private" not in Bridge.armed(guarded.root).list_tree().text
