from cheap_labor.base import storage
from cheap_labor.demo.fake_model import shell
from tests.support.codex import DONE, implement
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
