import json
import os
import shutil
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import psutil
import pytest

from cheap_labor.base import state_dirs
from cheap_labor.tunnel import profile, service
from cheap_labor.tunnel.health import CALLED, POLLING, RUNNING
from tests.support.doors import cli, eventually, sidecar_pid
from tests.support.setup import (
    KEY,
    TUNNEL_ID,
    checks,
    in_terminal,
    put_on_path,
    set_up_tunnel,
    through_tunnel,
)

REAL_CLIENT = shutil.which("tunnel-client")


def family():
    """The supervisor, the reaper and the client."""
    supervisor = psutil.Process(service.state().pid)
    below = [each for each in supervisor.children(recursive=True) if "--profile-file" in each.cmdline()]
    return [supervisor, *below]


def have_ended(processes):
    try:
        return not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in processes)
    except psutil.NoSuchProcess:
        return False


def statuses():
    found = checks("tunnel", "status")
    hops = [found[name]["status"] for name in (RUNNING, POLLING, CALLED)]
    cli("tunnel", "status", code=1 if "fail" in hops else 0)
    return hops


def test_from_nothing_to_a_call_from_chatgpt(tunnel_client, guarded):
    assert statuses() == ["off", "off", "off"]
    done = set_up_tunnel(MCP_COMMAND="stray", CONTROL_PLANE_TUNNEL_ID="stray")
    assert "Add custom MCP server" in done.stdout and KEY not in done.stdout + profile.file().read_text()
    assert statuses() == ["ok", "ok", "off"]
    cli("allow", guarded.root)
    reply = eventually(
        lambda: through_tunnel("tools/call", name="init", arguments={"project": str(guarded.root)})
    )
    assert "session_token:" in reply["content"][0]["text"]
    assert statuses() == ["ok", "ok", "ok"]

    private = [profile.key_file(), profile.file(), profile.logs()[1], Path(profile.health_socket())]
    assert [path.stat().st_mode & 0o077 for path in private] == [0] * 4
    running = family()
    assert not any(
        KEY in str([each.cmdline(), each.environ()]) or each.net_connections("inet") for each in running
    )
    assert "tunnel-client started" in cli("tunnel", "logs").stdout

    cli("tunnel", "stop")
    assert have_ended(running[1:]) and through_tunnel("tools/list") is None
    assert statuses()[0] == "fail"


def test_the_guided_setup_asks_again_after_a_slip_and_never_shows_the_key(tunnel_client):
    answers = [("Tunnel id", "my tunnel"), ("Tunnel id", f" {TUNNEL_ID} "), ("Runtime key", KEY)]
    screen = in_terminal(["tunnel", "setup"], answers)
    assert profile.TUNNELS_PAGE in screen and profile.KEYS_PAGE in screen and "not a tunnel id" in screen
    screen += in_terminal(["tunnel", "setup"], [("Enter keeps tunnel_", ""), ("the stored one", "")])
    assert KEY not in screen and profile.key_file().read_text() == KEY
    assert len(list(profile.file().parent.iterdir())) == 3


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"TUNNEL_ID": ""}, "set TUNNEL_ID"),
        ({"TUNNEL_ID": KEY}, "not a tunnel id"),
        ({"TUNNEL_ID": f"{TUNNEL_ID}\nlog: x"}, "not a tunnel id"),
        ({"CONTROL_PLANE_API_KEY": ""}, "set CONTROL_PLANE_API_KEY"),
        ({"CONTROL_PLANE_API_KEY": "sk-ab…yz"}, "not a runtime key"),
        ({"CONTROL_PLANE_API_KEY": "sk-admin-x"}, "admin key"),
    ],
)
def test_bad_answers_are_named_and_nothing_is_stored(tunnel_client, variables, cause):
    said = set_up_tunnel(code=1, **variables).stderr
    assert cause in said and KEY not in said
    assert not profile.file().parent.exists()


def test_a_rejected_key_is_told_apart_from_a_dead_client_and_masked(tunnel_client):
    said = set_up_tunnel(key="revoked-abc", code=1).stdout
    assert "The key was rejected" in said
    assert statuses() == ["ok", "fail", "off"]
    assert "revoked-abc" not in said + profile.logs()[1].read_text()


def test_a_client_that_keeps_exiting_is_quoted_and_retried(tunnel_client):
    set_up_tunnel()
    profile.file().write_text(profile.file().read_text() + "colour: blue\n")
    assert "field colour not found" in cli("tunnel", "restart", code=1).stdout
    eventually(lambda: service.state().exits > 1)
    profile.file().write_text(profile.file().read_text().replace("colour: blue\n", ""))
    eventually(lambda: through_tunnel("tools/list"), 60)


def test_whichever_of_the_two_dies_comes_back(tunnel_client):
    set_up_tunnel()
    eventually(lambda: through_tunnel("tools/list"))
    os.kill(first := sidecar_pid(), signal.SIGKILL)
    eventually(lambda: sidecar_pid() not in (None, first) and through_tunnel("tools/list"))
    family()[-1].kill()
    eventually(lambda: service.state().exits and through_tunnel("tools/list"))
    assert "restarted 1 time" in cli("tunnel", "status").stdout


def test_the_sidecar_goes_idle_only_once_the_tunnel_has_stopped(tunnel_client):
    cli("config", "idle_minutes", "0.01")
    set_up_tunnel()
    eventually(lambda: through_tunnel("tools/list"))
    sidecar = psutil.Process(sidecar_pid())
    with pytest.raises(psutil.TimeoutExpired):
        sidecar.wait(2)
    assert not have_ended([sidecar])
    cli("tunnel", "stop")
    eventually(lambda: not os.path.exists(state_dirs.sidecar_socket()))


def test_rival_starts_make_one_tunnel(tunnel_client):
    set_up_tunnel()
    cli("tunnel", "stop")
    rivals = [
        subprocess.Popen(["cheap-labor", "tunnel", "start"], stdout=subprocess.DEVNULL) for _ in range(3)
    ]
    assert [rival.wait() for rival in rivals] == [0, 0, 0]
    assert profile.logs()[1].read_text().count("tunnel-client started") == 2


def test_a_stale_pid_file_or_socket_signals_no_other_process(tunnel_client):
    set_up_tunnel()
    running = family()
    running[0].kill()
    eventually(lambda: have_ended(running))
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        for path in (profile.file().with_suffix(".pid"), Path(state_dirs.socket_folder(), "tunnel.lock")):
            path.write_text(str(bystander.pid))
        assert "not running" in cli("tunnel", "stop").stdout
        cli("tunnel", "restart")
        cli("uninstall", "--all", "--yes", cwd=Path.home())
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


def test_the_originals_profile_gives_its_id_and_key_and_is_kept(tunnel_client):
    theirs = f"control_plane:\n  tunnel_id: {TUNNEL_ID}\nmcp:\n  commands:\n    - command: node index.js\n"
    profile.file().parent.mkdir(parents=True)
    profile.file().write_text(theirs)
    profile.key_file().write_text(KEY + "\n")
    assert "not set up" in cli("tunnel", "start", code=1).stderr
    cli("tunnel", "setup")
    assert [path.read_text() for path in profile.file().parent.glob("*.before-*")] == [theirs]
    assert statuses()[:2] == ["ok", "ok"]


def test_a_state_folder_with_odd_characters_works_and_a_moved_one_is_noticed(
    tunnel_client, home, monkeypatch
):
    monkeypatch.setenv("CHEAP_LABOR_HOME", str(home / 'é: "a" #b'))
    set_up_tunnel()
    eventually(lambda: through_tunnel("tools/list"))
    elsewhere = {**os.environ, "CHEAP_LABOR_HOME": str(home / "a,b")}
    assert "another CHEAP_LABOR_HOME" in cli("tunnel", "start", env=elsewhere, code=1).stderr
    assert "comma" in cli("tunnel", "setup", env=elsewhere, code=1).stderr


def test_a_relative_certificate_bundle_is_found_from_where_it_was_named(tunnel_client):
    set_up_tunnel(CA_BUNDLE="company.pem")
    assert family()[-1].environ()["CA_BUNDLE"] == os.path.abspath("company.pem")


def test_an_unrelated_program_of_that_name_is_pointed_out():
    put_on_path("tunnel-client", "echo no such command; exit 2")
    said = set_up_tunnel(code=1).stdout
    assert "no such command" in said and "PyPI" in said


@pytest.mark.skipif(not REAL_CLIENT, reason="tunnel-client is not installed")
def test_the_real_client_carries_a_call_with_our_profile(guarded, home):
    cli("allow", guarded.root)
    profile.save(TUNNEL_ID, KEY)
    address = home / "proxy.json"
    command = [REAL_CLIENT, "dev", "proxy", "--profile-file", profile.file(), "--url-file", address]
    with subprocess.Popen(command) as proxy:
        try:
            eventually(lambda: address.exists() and address.read_text().strip().endswith("}"), 60)
            call = {"name": "init", "arguments": {"project": str(guarded.root)}}
            request = urllib.request.Request(
                json.loads(address.read_text())["mcp_url"],
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).encode(),
                {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"},
            )
            with urllib.request.urlopen(request, timeout=60) as response:
                assert b"session_token:" in response.read()
        finally:
            proxy.terminate()
