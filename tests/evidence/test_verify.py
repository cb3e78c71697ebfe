import pytest

from cheap_labor.evidence.verify import verify
from cheap_labor.git.gateway import Git
from cheap_labor.history.advice import Observation
from tests.support.repos import CORE


def run(repo, command, output="Revert the rounding"):
    return verify(Git(repo.root), Observation("claim", command, output))


@pytest.mark.parametrize(
    ("command", "output"),
    [
        (f"git log --oneline -- {CORE}", "Revert the rounding"),
        ("git log --format='%h %s' --grep \"the rounding\" -i -n 5 -- 'src/*.py'", "Revert the rounding"),
        ("git --no-pager show -s HEAD~1", "    Revert the rounding change\r\n"),
        ("git log -3 --name-only -M50%", CORE),
        (f"git show HEAD:{CORE}", "rate = 1"),
        ("git grep -in 'RATE =' src", f"{CORE}:1:"),
        ("git diff --stat HEAD~1..HEAD", "workspace.json"),
        ("git rev-parse --abbrev-ref HEAD", "main"),
        ("git status -sb", "main"),
    ],
)
def test_a_listed_command_reproduces(guarded, command, output):
    assert run(guarded, command, output).reproduced


@pytest.mark.parametrize(
    "command",
    [
        "git diff --output=x",
        "git log --out=x",
        "git log --format --output=x",
        "git log -n -- --output=x",
        "git grep -O./x rate",
        "git grep -nO./x rate",
        "git grep -f x",
        "git -c core.pager=./x log",
        "git log --ext-diff",
        "git log --format=%G?",
        "git log --show-signature",
        "git diff --no-index a b",
        "git diff /etc/hostname /dev/null",
        "git diff -- ../a ../b",
        "git log | ./x",
        "git log 'unclosed",
        "git commit -m x",
        "./x",
    ],
)
def test_any_other_command_is_never_run_and_says_why(guarded, command):
    result = run(guarded, command)
    assert not result.reproduced
    assert result.note.startswith("not run: ")
    assert guarded.git("status", "--porcelain") == ""


def test_a_blank_or_different_output_never_verifies(guarded):
    assert "no output" in run(guarded, "git log", None).note
    assert "no output" in run(guarded, "git log", " \n").note
    assert "no longer" in run(guarded, "git log", "something else").note
    assert "found nothing" in run(guarded, "git grep absent-word src").note
