"""What version 1 of each stored format holds must open, whole, in every later release."""

import hashlib
import json
import os
import subprocess
import time

import pytest

from cheap_labor.base import state_dirs, storage
from tests.support.doors import Bridge, cli
from tests.support.lsp import LspClient
from tests.support.repos import CORE, SCHEMA
from tests.support.timeline import contents

TOKEN = "0123456789abcdef0123456789abcdef"


def store(path, data):
    state_dirs.make_folders()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"version": 1, "data": data}))


def saved_tree(folder, *paths):
    """Stores `paths`, or all that git doesn't ignore, as 0.2.0 did: in a git directory for that folder."""
    directory = storage.project_state(folder, "checkpoints.git")
    for name in ("objects", "refs"):
        (directory / name).mkdir(parents=True, exist_ok=True)
    (directory / "HEAD").write_text("ref: refs/heads/none\n")
    (directory / "config").write_text("[core]\nrepositoryformatversion = 0\nfilemode = true\n")
    (directory / "index").unlink(missing_ok=True)
    env = os.environ | {"GIT_DIR": str(directory), "GIT_WORK_TREE": str(folder)}
    subprocess.run(
        ["git", "add", *(["--force", *paths] if paths else ["."])], cwd=folder, env=env, check=True
    )
    return subprocess.check_output(["git", "write-tree"], env=env, text=True).strip()


def store_checkpoint(repo, checkpoint_id, kind, snapshot, paths=()):
    record = {"id": checkpoint_id, "kind": kind, "note": "old", "created": time.time(), "snapshot": snapshot}
    record |= {"head": repo.git("rev-parse", "HEAD"), "branch": "main", "paths": paths}
    store(storage.project_state(repo.root, f"checkpoints/{checkpoint_id}.json"), record)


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
    snapshot = {"tree": saved_tree(guarded.root), "uncovered": [], "nested": []}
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


def test_an_old_checkpoint_restores_what_it_held_and_deletes_nothing_that_it_couldnt_hold(stored):
    odd = os.fsdecode(b"caf\xe9.txt")
    stored.write(
        {".gitignore": "*.db\n", "old.db": "ignored then", odd: "x", "large": "0123456789" * 300_000}
    )
    (stored.root / "link").symlink_to("README.md")
    store_checkpoint(
        stored, "0000000c", "automatic", {"tree": saved_tree(stored.root), "uncovered": ["old.db"]}
    )
    before = contents(stored.root)
    for name in (odd, "large", "link"):
        (stored.root / name).unlink()
    stored.write({"added.txt": "since", "new.db": "ignored now"})
    assert "0000000c" in cli("checkpoints", cwd=stored.root / "src").stdout
    cli("base", cwd=stored.root)  # starts the sidecar
    assert "+since" in Bridge(TOKEN).git_diff(since="0000000c", path="added.txt").text
    undo = cli("rollback", cwd=stored.root).stdout.split()[-1]
    assert contents(stored.root) == before | {"new.db": (b"ignored now", 0o100644)}
    cli("rollback", undo, cwd=stored.root)
    assert stored.read("added.txt") == "since"


def test_an_old_backup_restores_its_own_files_and_asks_as_its_author_is_unknown(stored):
    stored.write({".gitignore": "local.ini\n", "local.ini": "mine", ".codex-bridge/PLAN.md": "old plan"})
    saved = ["local.ini", ".codex-bridge/PLAN.md"]
    store_checkpoint(
        stored, "0000000d", "backup", {"tree": saved_tree(stored.root, *saved)}, [*saved, "made"]
    )
    stored.write(dict.fromkeys([*saved, "made", "README.md"], "later"))
    chat = Bridge.armed(stored.root)
    chat.approved(chat.rollback(id="0000000d"))
    assert [stored.read(name) for name in (*saved, "README.md")] == ["mine", "old plan", "later"]
    assert not (stored.root / "made").exists()


def test_an_old_jobs_changes_still_open_in_the_editor(stored):
    stored.write({"README.md": "by the job\n"})
    data = {"checkpoint": "0000000b", "outcome_tree": saved_tree(stored.root), "changed": ["README.md"]}
    data |= {"unreported": "", "diff_span": [0, 5], "signatures": {"README.md": [1, 2, 3, 4]}}
    job = {"id": "0000000e", "folder": str(stored.root), "kind": "implement", "title": "Old", "state": "done"}
    store(storage.state_path("jobs/0000000e.json"), job | {"data": data})
    stored.write({"README.md": "later\n"})
    with LspClient(stored.root) as editor:
        editor.run("openJobChange", {"root": str(stored.root), "id": "0000000e"})
        (shown,) = editor.received("cheapLabor/showChanges")["files"]
        assert [editor.text_of(shown[side]) for side in ("before", "after")] == ["# Shop\n", "by the job\n"]
