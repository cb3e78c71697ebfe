import subprocess

from cheap_labor.base import storage
from cheap_labor.demo.fake_model import say, shell
from tests.support.codex import DONE, ended, implement, processes_in
from tests.support.doors import Bridge

VALUE = "plainword"


def test_a_providers_variable_reaches_codex_but_no_command_and_no_file(codex, guarded, monkeypatch):
    codex.config.write_text(codex.config.read_text() + 'env_key = "MY_PROVIDER"\n')
    monkeypatch.setenv("MY_PROVIDER", VALUE)
    bridge = Bridge.armed(guarded.root)
    codex.model.script(shell("env > seen.txt"), DONE)
    assert implement(bridge).line("state") == "done"
    assert "PATH=" in guarded.read("seen.txt")
    assert VALUE not in guarded.read("seen.txt") + bridge.run_command(command="env").text
    assert VALUE not in storage.state_path("environment.json").read_text()


def test_a_providers_headers_and_certificate_reach_codex_and_no_file(codex, guarded, home, monkeypatch):
    codex.config.write_text(codex.config.read_text() + 'env_http_headers = { "X-Team" = "MY_TEAM" }\n')
    monkeypatch.setenv("MY_TEAM", VALUE)
    monkeypatch.setenv("CODEX_CA_CERTIFICATE", str(home / "own-roots.crt"))
    make_certificate = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout k -out own-roots.crt"
    subprocess.run(make_certificate.split(), cwd=home, check=True, capture_output=True)
    bridge = Bridge.armed(guarded.root)
    seen = []

    def look_at_codex(_):
        seen.extend(each.environ().get("CODEX_CA_CERTIFICATE") for each in processes_in(guarded.root))
        return say("An answer.")

    codex.model.script(look_at_codex)
    ended(bridge, bridge.deep_explore(question="Why?"))
    assert codex.model.requests[0].headers["x-team"] == VALUE
    assert str(home / "own-roots.crt") in seen
    stored = storage.state_path("environment.json").read_text()
    assert VALUE not in stored and "own-roots" not in stored
