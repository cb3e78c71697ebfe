"""What the diff adds to history's suggestions."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from cheap_labor.history import diff_features, diff_model
from tests.support.doors import cli
from tests.support.histories import API, CLIENT, commits, everyday

STORE = "class Store:\n    def load_items(self):\n        pass\n\n    def save_items(self):\n        pass\n"
VIEW = "def show(store):\n    store.load_items()\n    store.save_items()\n"


@pytest.fixture
def shop(repo):
    """The view and the store have never changed together since they were added."""
    repo.commit({"shop/store.py": STORE})
    repo.commit({"shop/view.py": VIEW})
    commits(repo, *everyday(10))
    return repo


def checked(repo):
    return json.loads(cli("check", "--format", "json", cwd=repo.root).stdout)


def test_a_name_that_nothing_defines_points_to_the_file_with_its_kin(shop):
    shop.write({"shop/view.py": VIEW + "    store.count_items()\n"})
    first = checked(shop)["suggestions"][0]
    assert first["path"] == "shop/store.py"
    assert "may lack `count_items`, which shop/view.py uses and no file had" in first["because"]


def test_the_diff_takes_back_no_alarm_of_an_unbroken_habit(repo):
    commits(repo, *everyday(25))
    repo.touch_up(API)
    assert checked(repo)["assessments"][0]["missingPartners"] == [CLIENT]


def test_a_clue_quotes_no_secret_and_points_to_no_secret_file(shop):
    line = "password: kw83_Hq0zPfa\n"
    for path in ("config.yml", "staging.yml"):
        shop.commit({path: line})
    shop.commit({".env": "DB_PASSWORD=kw83_Hq0zPfa\n"})
    shop.write({"config.yml": "debug: true\n"})
    suggestions = {each["path"]: each["because"] for each in checked(shop)["suggestions"]}
    assert "still has a value, which config.yml lost" in suggestions["staging.yml"]
    assert "a value" not in suggestions.get(".env", "")
    assert "kw83" not in str(suggestions)


def test_the_script_refits_the_shipped_weights_for_todays_features(repo, home):
    commits(repo, *everyday(60))
    script = Path(__file__).parents[2] / "scripts" / "fit-diff-weights"
    subprocess.run([sys.executable, "-E", script, repo.root, "--output", home / "weights.json"], check=True)
    for path in (home / "weights.json", diff_model.WEIGHTS_FILE):
        assert tuple(json.loads(path.read_bytes())["inputs"]) == diff_features.NAMES
