"""What version 1 of each stored format holds must open, whole, in every later release."""

import hashlib
import json
import time

import pytest

from cheap_labor.base import state_dirs, storage
from cheap_labor.timeline import trees
from tests.support.doors import Bridge, cli
from tests.support.repos import CORE, SCHEMA

TOKEN = "0123456789abcdef0123456789abcdef"


def store(path, data):
    state_dirs.make_folders()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"version": 1, "data": data}))


@pytest.fixture
def stored(guarded):
    root, now = str(guarded.root), time.time()
    tokens = {"input": 1200, "cached": 400, "output": 34}
    waiver = {"file": CORE, "partner": SCHEMA, "reason": "é", "granted": now, "used": False}
    job = {"id": "0000000a", "folder": root, "kind": "implement", "title": "Round up", "state": "done"}
    job |= {"started": now, "ended": now, "steps": ["Codex: done"], "step_count": 1, "result": "It rounds."}
    window = {"used_percent": 12, "minutes": 300, "resets_at": None}
    documents = {
        "grants": {"folders": [root], "remembered": {root: ["write: make"]}},
        "tokens": {
            "by_hash": {hashlib.sha256(TOKEN.encode()).hexdigest(): {"folder": root, "last_used": now}}
        },
        "waivers": {"by_root": {root: [waiver | {"base_blob": guarded.git("rev-parse", f"HEAD:{CORE}")}]}},
        "bases": {"by_root": {root: "HEAD~1"}},
        "environment": {"variables": {"LANG": "C.UTF-8"}, "proxies": {}},
        "usage": {"days": {"2027-01-02": {"tokens": tokens, "free_calls": 2}}},
        "quota": {"windows": [window], "has_credits": False, "seen_at": 0},
        "sandbox-grants": {
            "projects": {root: {"folders": [], "writable": [], "secrets": [], "network": True}}
        },
        "jobs/0000000a": job | {"data": {"tokens": tokens}},
    }
    for name, data in documents.items():
        store(storage.state_path(f"{name}.json"), data)
    snapshot = {"tree": trees.of_everything(guarded.root).tree, "uncovered": [], "nested": []}
    snapshot |= {"too_large": [], "usual_mode": 0o100644, "modes": {CORE: 0o100600}}
    checkpoint = {"id": "0000000b", "kind": "named", "note": "before", "created": now, "snapshot": snapshot}
    checkpoint |= {"head": guarded.git("rev-parse", "HEAD"), "branch": "main", "paths": []}
    store(storage.project_state(guarded.root, "checkpoints/0000000b.json"), checkpoint)
    storage.state_path("settings.toml").write_text('mode = "auto"\nstrict = "yes"\njob_minutes = 5\n')
    yield guarded
    assert list(storage.state_path().rglob("*.damaged-*")) == []


def test_consent_and_settings_still_hold(stored):
    stored.touch_up(CORE)
    assert "HEAD~1" in cli("base", cwd=stored.root).stdout
    assert f"Waived for {CORE}: {SCHEMA}" in Bridge().call("git_status", session_token=TOKEN).text
    assert "use the network" in cli("grant", cwd=stored.root).stdout
    assert {"mode = auto", "strict = true", "job_minutes = 5.0"} <= set(cli("config").stdout.split("\n"))


def test_jobs_spending_and_checkpoints_still_open(stored):
    assert "It rounds." in cli("jobs", "0000000a").stdout
    usage = cli("usage").stdout
    assert "12% of the 5-hour window" in usage and "1,234" in usage
    stored.touch_up(CORE)
    cli("rollback", "0000000b", cwd=stored.root)
    assert (stored.read(CORE), (stored.root / CORE).stat().st_mode) == ("rate = 1\n", 0o100600)
