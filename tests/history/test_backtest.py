import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from cheap_labor.base.errors import UserError
from cheap_labor.git.gateway import Git
from cheap_labor.history import backtest, calibration, features, replay
from cheap_labor.history.cache import read_journal
from cheap_labor.history.file_stats import FileStats
from cheap_labor.history.scores import WEIGHTS_FILE, Thresholds, shipped_weights
from tests.support.histories import API, CLIENT, commits, everyday, mined


def journal_of(repo):
    return read_journal(Git(repo.root), repo.git("rev-parse", "HEAD"))


def methods(repo):
    return backtest.run(Git(repo.root), journal_of(repo), shipped_weights()).methods


def test_fixed_pairs_are_always_found_and_never_falsely(repo):
    commits(repo, *[[f"a/left{number % 3}.py", f"b/right{number % 3}x.js"] for number in range(120)])
    found = methods(repo)
    assert found[backtest.OURS]["hit1"] == found[backtest.TARMAQ]["hit1"] == found[backtest.ROSE]["hit1"] == 1
    assert (found[backtest.WARN]["recall"], found[backtest.WARN]["false_alarms"]) == (1, 0)


def test_line_findings_are_replayed_too(repo):
    commits(repo, *everyday(4))
    for minor in range(24):
        repo.commit({"a.toml": f'v = "1.{minor}.0"\n', "b.toml": f'v = "1.{minor}.0"\n'})
    lines = methods(repo)[backtest.LINES]
    assert (lines["recall"], lines["false_alarms"]) == (1, 0)


def test_random_commits_are_not_predicted_and_rarely_alarm(repo):
    choose = random.Random(1).sample
    commits(repo, *(choose([f"file{number}.py" for number in range(50)], 2) for _ in range(300)))
    found = methods(repo)
    assert found[backtest.OURS]["hit3"] < 0.15
    assert found[backtest.WARN]["false_alarms"] <= 0.04


def test_no_trial_sees_its_own_commit_or_a_later_name(repo):
    commits(repo, *everyday(30))
    repo.git("mv", CLIENT, "src/sdk.py")
    repo.commit()
    journal = journal_of(repo)
    rounds = [
        replay.round_of(Git(repo.root), journal, block)
        for block in replay.blocks(replay.tested_commits(journal))
    ]
    assert len(rounds) == 3
    for timeline, trials in rounds:
        assert timeline.length == trials[0].commit and "src/sdk.py" not in timeline.paths
        assert all(trial.hidden not in trial.changed for trial in trials)


def test_a_short_history_is_refused_with_the_threshold(repo):
    commits(repo, *everyday(4))
    with pytest.raises(UserError, match=f"at least {backtest.FEWEST_TESTED} commits"):
        methods(repo)


def test_thresholds_rise_only_where_many_commits_would_alarm():
    floor = Thresholds(0.2, 0.4)
    assert calibration.thresholds_for([0.9] + [0.1] * 19, floor) == floor
    assert calibration.thresholds_for([0.9] * 2 + [0.6] * 20 + [0.1] * 178, floor) == Thresholds(0.6, 0.6)


def test_the_shipped_weights_are_for_todays_features(repo):
    commits(repo, *everyday(10))
    described = features.describe(FileStats(mined(repo).advisor.table), [API])
    assert list(described.features) == list(json.loads(WEIGHTS_FILE.read_bytes())["inputs"])


def test_the_script_refits_weights_of_the_same_shape(repo, home):
    commits(repo, *everyday(60))
    script = Path(__file__).parents[2] / "scripts" / "fit-weights"
    subprocess.run([sys.executable, "-E", script, repo.root, "--output", home / "weights.json"], check=True)
    fitted, shipped = (json.loads(path.read_bytes()) for path in (home / "weights.json", WEIGHTS_FILE))
    assert fitted.keys() == shipped.keys() and list(fitted["inputs"]) == list(shipped["inputs"])
