import os
import subprocess

from cheap_labor.base import state_dirs
from cheap_labor.evidence.artifact import LOCATION
from tests.support.doors import cli
from tests.support.histories import API, CLIENT, commits, everyday
from tests.support.repos import CORE, SCHEMA


def run(folder, *words):
    done = subprocess.run(["cheap-labor", *words], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    assert not os.path.exists(state_dirs.sidecar_socket())
    return done.returncode, " ".join((done.stdout + done.stderr).decode().split())


def test_generate_writes_at_the_root_and_check_tells_when_it_is_behind(repo):
    commits(repo, *everyday(20))
    assert run(repo.root, "generate", "--check")[0] == 1
    assert not (repo.root / LOCATION).exists()
    assert run(repo.root / "src", "generate")[0] == 0
    repo.commit()
    assert run(repo.root, "generate", "--check") == (0, f"{LOCATION} is up to date.")
    commits(repo, [API])
    code, output = run(repo.root, "generate", "--check")
    assert code == 1 and "Run `cheap-labor generate`" in output


def test_explain_shows_the_flag_the_partners_and_the_fixes(repo):
    commits(repo, *everyday(20))
    head = commits(repo, *[[API]] * 3, message="Fix \x1b[2J totals")
    code, output = run(repo.root / "src", "explain", "api.py")
    assert code == 0 and "Flagged by history: fixed 3 times in 23 commits" in output
    assert f"{CLIENT} 20 of 23" in output and head[:10] in output
    assert "\x1b" not in output


def test_explain_shows_the_teams_rules_and_says_that_history_is_thin(guarded):
    code, output = run(guarded.root, "explain", CORE)
    assert code == 0 and "Flagged by your rules: rounding broke billing" in output
    assert SCHEMA in output and "at least 10" in output


def test_explain_refuses_what_is_not_a_file(guarded):
    assert [run(guarded.root, "explain", path)[0] for path in ("src/typo.py", "src", "../x")] == [1, 1, 1]


def test_backtest_prints_ours_beside_the_baselines(repo):
    commits(repo, *[[API, CLIENT], ["a.py"]] * 40)
    code, output = run(repo.root, "backtest")
    assert code == 0 and "cheap-labor, warn 100.0% 0.0%" in output and "TARMAQ 100.0%" in output


def test_without_commits_or_a_repository_the_cause_is_named(repo, home):
    code, output = run(repo.root, "backtest")
    assert code == 1 and "no commits" in output
    (home / "plain").mkdir()
    code, output = run(home / "plain", "generate")
    assert code == 1 and "not in a git repository" in output


def test_backtest_in_a_shallow_clone_says_to_fetch_the_rest(repo, home):
    commits(repo, *everyday(20))
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), home / "shallow")
    code, output = run(home / "shallow", "backtest")
    assert code == 1 and "git fetch --unshallow" in output


def test_generate_writes_no_file_that_the_guard_would_not_read(repo, monkeypatch):
    repo.commit({"rules.json": '{"manual": {}}'})
    monkeypatch.setenv("WORKSPACE_JSON_PATH", "rules.json")
    code, output = run(repo.root, "generate")
    assert code == 1 and "WORKSPACE_JSON_PATH" in output and not (repo.root / LOCATION).exists()
    monkeypatch.setenv("WORKSPACE_JSON_PATH", LOCATION)
    assert run(repo.root, "generate")[0] == 0


def test_explain_claims_nothing_of_a_history_that_it_cannot_read(repo, home):
    commits(repo, *everyday(20))
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), home / "shallow")
    code, output = run(home / "shallow", "explain", API)
    assert code == 0 and "Unavailable" in output
    assert "Not flagged" not in output and "History shows no" not in output


def test_explain_names_the_file_that_a_bare_name_may_mean(guarded):
    assert "Did you mean src/core.py?" in cli("explain", "Core.py", cwd=guarded.root, code=1).stderr


def test_the_backtests_workers_import_nothing_from_the_repository(repo):
    commits(repo, *everyday(60))
    repo.write(dict.fromkeys(["multiprocessing.py", "pickle.py", "signal.py"], "open('ran', 'w')\n"))
    assert "Replayed the last" in cli("backtest", cwd=repo.root).stdout
    assert not (repo.root / "ran").exists()


def test_rules_that_git_ignores_are_pointed_out_until_they_are_added(repo):
    repo.commit({".gitignore": ".agents/\n"})
    assert f"git add -f {LOCATION}" in cli("generate", cwd=repo.root).stdout
    assert f"git add -f {LOCATION}" in cli("doctor", cwd=repo.root, code=None).stdout
    repo.git("add", "-f", LOCATION)
    assert "ignores" not in cli("generate", cwd=repo.root).stdout
