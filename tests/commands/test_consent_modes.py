"""Which commands ask in which mode, and the answers that are remembered."""

import re

import pytest

from cheap_labor.consent.remembered import CommandRule
from tests.support.codex import ended
from tests.support.doors import cli


def state(bridge, command, *args, **options):
    return bridge.run_command(command=command, args=list(args), **options).line("state")


def test_careful_asks_for_writing_commands_jobs_and_undo_but_not_for_reading(bridge, codex, guarded):
    cli("mode", "careful")
    assert bridge.run_command(command="true", access="read").text.startswith("exit code: 0")
    waiting = bridge.run_command(command="touch", args=["a"])
    assert not (guarded.root / "a").exists()
    step = bridge.approved(waiting).line("checkpoint")
    bridge.write_file(path="b", content="unasked")
    bridge.approved(bridge.rollback(id=step))
    assert not (guarded.root / "a").exists()
    assert bridge.implement(task="Do it").line("state") == "waiting" and not codex.model.requests


def test_the_network_takes_one_question_in_every_mode_and_stays_sandboxed(bridge, guarded, home, visit):
    cli("mode", "auto")
    (home / "private").write_text("private words")
    script = f"{visit}; cat ~/private; touch fetched"
    waiting = bridge.run_command(command="sh", args=["-c", script], network=True)
    assert "Run with the network" in waiting.text
    done = bridge.approved(waiting).text
    assert "reached" in done and "1 file changed: fetched" in done and "private words" not in done
    later = bridge.run_command(command="sh", args=["-c", f"{visit}; exit 1"]).text
    assert "reached" not in later and "network=true" in later
    assert state(bridge, "true", network=True, access="read") == "waiting"
    cli("grant", "--network", cwd=guarded.root)
    assert state(bridge, "ls", network=True) == "done"


def test_nobody_is_asked_about_a_program_that_is_missing(bridge):
    for options in ({"network": True}, {"access": "full"}):
        for name in ("no-such-program", "./no-such-script"):
            assert "Nothing was asked" in bridge.refused("run_command", command=name, **options)


def test_a_remembered_answer_can_cover_first_words_and_be_listed_and_withdrawn(bridge):
    waiting = bridge.run_command(command="git", args=["log", "-1"], network=True)
    assert "`--first-words 2` you approve every command that starts with `git log`" in cli("approve").stdout
    assert "has 3 words" in cli("approve", waiting.approval, "--first-words", "4", code=1).stderr
    cli("approve", waiting.approval, "--first-words", "2")
    ended(bridge, waiting)
    assert state(bridge, "git", "log", "-2", network=True, cwd="src") == "done"
    assert state(bridge, "git", "logs", network=True) == "waiting"
    assert state(bridge, "git", "log", access="full") == "waiting"
    answer = re.match(r"\[(\w+)\].*`git log`, with the network", cli("remembered").stdout)[1]
    cli("remembered", "--forget", answer)
    assert "No answer" in cli("remembered").stdout
    assert state(bridge, "git", "log", "-3", network=True) == "waiting"


@pytest.mark.parametrize(
    ("access", "line", "offered"),
    [
        ("network", "npm install left-pad", "npm install"),
        ("network", "uv pip install x", "uv pip install"),
        ("full", "npm run build -w a", "npm run build"),
        ("write", "pytest -q tests", "pytest"),
        ("network", "sh -c true", None),
        ("full", "python x.py", None),
    ],
)
def test_the_question_offers_a_program_and_its_subcommand(access, line, offered):
    offer = CommandRule(access, "", tuple(line.split())).offer
    assert (offer and " ".join(offer.words)) == offered


def test_nobody_is_asked_about_a_git_command_that_the_sandbox_would_fail(bridge):
    cli("mode", "careful")
    assert "git_branch" in bridge.refused("run_command", command="git", args=["switch", "-c", "new"])
    assert state(bridge, "git", "switch", "-c", "new", access="full") == "waiting"
