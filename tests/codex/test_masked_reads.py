"""What Codex reads in a job is masked before its model gets it. With the real Codex."""

import re
import shutil

import pytest

from cheap_labor.demo.fake_model import patch, say, shell
from tests.support.codex import DONE, ended, envelope, implement, update

OLD, NOW, LATE, WEAK = "zebra-Kiosk-4408", "plum&Otter-7731", "heron-Lamp-5512", "sunshine"
CONFIG = f"db:\n  password: {WEAK}\n  host: db\n  pool: 5\n"


@pytest.fixture
def project(guarded):
    guarded.commit({".env": f"RELAY={OLD}\nPIN_CODE=4821\n", "config.yml": CONFIG})
    guarded.git("rm", "-q", ".env")
    guarded.commit({".gitignore": ".env*\n", "notes.txt": f"connect {NOW} now\n"})
    guarded.write({".env": f"DB_PASSWORD={NOW}\n"})
    return guarded


def results(codex):
    """What the model got for each of its calls. None of it holds a secret."""
    assert not re.search("Kiosk|Otter|Lamp|sunshine|=4821", codex.model.requests[-1].text)
    return [request.latest for request in codex.model.requests[1:]]


def test_history_settings_and_a_secret_file_made_meanwhile_are_masked(project, bridge, codex):
    def make_a_secret_file(_):
        project.write({".env.local": f"RELAY={LATE}\nSMTP_PASS=sunshine\n"})
        return shell("grep -r . .env.local; tail -n 5 .env.local")

    commands = [
        "git show HEAD~1:.env",
        "git log -p",
        "cat notes.txt config.yml >&2; exit 3",
        "base64 notes.txt",
    ]
    codex.model.script(*map(shell, commands), make_a_secret_file, DONE)
    implement(bridge)
    shown, log, files, encoded, late = results(codex)
    assert "RELAY=[REDACTED]" in shown and "-PIN_CODE=[REDACTED]" in log and "[REDACTED]" in encoded
    assert "connect [REDACTED] now" in files and "host: db" in files and '"exit_code":3' in files
    assert "SMTP_PASS=[REDACTED]" in late


@pytest.mark.parametrize("name", ["bash", "zsh", "sh", "dash"])
def test_an_exploration_is_masked_in_each_shell_and_before_a_command_ends(project, bridge, codex, name):
    if not (program := shutil.which(name)):
        pytest.skip(f"{name} isn't installed")
    slow = "cat config.yml; printf 'Go on? '; sleep 60"
    codex.model.script(
        shell("sleep 60 & cat config.yml", shell=program),
        shell(slow, shell=program, tty=True, yield_time_ms=4000),
        say("It has a password."),
    )
    ended(bridge, bridge.call("deep_explore", question="What is in the settings?"))
    finished, running = results(codex)
    assert "password: [REDACTED]" in finished and '"exit_code":0' in finished
    assert "password: [REDACTED]" in running and "Go on? " in running


def test_codex_reads_tests_as_they_are_and_patches_beside_a_mask_but_writes_none(project, bridge, codex):
    project.commit({"tests/test_login.py": 'CASE = {"password": "wrong"}\n'})
    rewrite = "cat > config.yml <<EOF\ndb:\n  password: [REDACTED]\nEOF"
    codex.model.script(
        shell("nl -ba tests/test_login.py && cat config.yml"),
        shell(rewrite),
        patch(envelope("*** Add File: config.yml\n+db:\n+  password: [REDACTED]\n")),
        patch(envelope(update("config.yml", "  pool: 5", "  pool: 9"))),
        DONE,
    )
    implement(bridge)
    read, by_shell, by_patch, _ = results(codex)
    assert "wrong" in read and "stands for a secret" in read
    assert "blocked" in by_shell and "blocked" in by_patch
    assert project.read("config.yml") == CONFIG.replace("5", "9")


def test_the_plan_and_agents_md_are_masked(project, bridge, codex):
    project.write(
        {"AGENTS.md": f"Indent by two. Staging takes {NOW}\n", ".codex-bridge/PLAN.md": f"Drop {OLD}\n"}
    )
    assert "Drop [REDACTED]" in bridge.plan_read().text
    codex.model.script(shell("touch a"), DONE)
    implement(bridge)
    results(codex)
    sent = codex.model.requests[0].text
    assert "Indent by two. Staging takes [REDACTED]" in sent and "Drop [REDACTED]" in sent


def test_a_commands_output_and_diff_are_masked_for_the_chat(project, bridge, codex):
    def run(script):
        answer = bridge.call("run_command", command="sh", args=["-c", script])
        return ended(bridge, answer).text

    shown = run("git show HEAD~1:.env"), run("git log -p"), run("cp notes.txt copy.txt; cat config.yml")
    assert all("[REDACTED]" in text for text in shown)
    codex.model.script(shell("cp notes.txt saved.txt"), DONE)
    report = implement(bridge).text
    assert "+connect [REDACTED] now" in report
    assert not re.search("Kiosk|Otter|sunshine|=4821", "\n".join([*shown, report]))


@pytest.mark.parametrize("access", ["read", "write"])
def test_a_command_shows_a_tests_made_up_values(project, bridge, access):
    line = "login({ password: 'password123' })"
    project.write({"tests/login.js": f"{line}\n"})
    answer = bridge.call("run_command", command="cat", args=["tests/login.js", "config.yml"], access=access)
    shown = ended(bridge, answer).text
    assert line in shown and "sunshine" not in shown and "[REDACTED]" in shown


def test_a_command_runs_as_it_would_unmasked(project, bridge, codex):
    codex.model.script(
        shell("trap 'echo bye' EXIT; echo \"é ${BASH_ENV-unset}\"; sleep 0.1 & wait; printf end"),
        shell("seq 300000; exec sh -c 'exit 7'"),
        shell("echo 'unclosed"),
        shell(f"apply_patch <<'EOF'\n{envelope(update('config.yml', '  pool: 5', '  pool: 9'))}EOF"),
        DONE,
    )
    implement(bridge, verify=["true"])
    trapped, long, broken, _ = results(codex)
    assert '"output":"é unset\\nendbye\\n"' in trapped
    assert "299999\\n300000\\n" in long and '"exit_code":7' in long
    assert "unexpected EOF" in broken and '"exit_code":2' in broken
    assert project.read("config.yml") == CONFIG.replace("5", "9")
