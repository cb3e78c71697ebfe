import json

import pytest

from cheap_labor.base import storage
from cheap_labor.setup.codex_config import NAME
from cheap_labor.tunnel import profile, service
from tests.support.codex import ended
from tests.support.doors import Bridge, cli
from tests.support.repos import guarded_repo
from tests.support.setup import contents, in_terminal, set_up_tunnel

PLAN = ".codex-bridge/PLAN.md"


@pytest.fixture
def chat(guarded):
    """An installed repository in which a chat has left a plan and a checkpoint."""
    cli("install", "--with-hook", cwd=guarded.root)
    bridge = Bridge.armed(guarded.root)
    bridge.plan_write(file="PLAN.md", content="the plan")
    bridge.checkpoint(note="precious")
    return bridge


def test_uninstall_removes_only_what_install_put_there(guarded, home):
    guarded.write(
        {NAME: b"\xef\xbb\xbf# mine\r\n[mcp_servers.docs]\r\ncommand='docs'", ".codex/hooks.json": "{}"}
    )
    other = guarded_repo(home / "work" / "other")
    cli("install", cwd=other.root)
    before = contents(home / "work")
    cli("install", "--with-hook", cwd=guarded.root)
    cli("uninstall", cwd=guarded.root)
    assert contents(home / "work") == before
    assert f"Allowed: {other.root}\n" in cli("status").stdout


@pytest.mark.parametrize("flags", [[], ["--all"], ["--yes"]])
def test_without_a_terminal_no_plan_or_checkpoint_goes_unless_a_flag_says_so(chat, guarded, flags):
    cli("uninstall", *flags, cwd=guarded.root, stdin="y\n" * 9)
    assert not (guarded.root / NAME).exists()
    assert guarded.read(PLAN) == "the plan"
    assert "precious" in cli("checkpoints", cwd=guarded.root).stdout
    assert "revoked" in chat.refused("git_status")


def test_all_with_yes_leaves_nothing_of_ours_and_lists_the_rest(chat, guarded, tunnel_client, home):
    unwired = guarded_repo(home / "a" / "b" / "c" / "d")
    cli("allow", home / "a")
    Bridge(Bridge().call("init", project=str(unwired.root)).line("session_token")).plan_write(
        file="PLAN.md", content="x"
    )
    set_up_tunnel()
    profile.file().with_name("other.yaml").touch()
    said = cli("uninstall", "--all", "--yes", cwd=home).stdout
    assert [repo.git("status", "--porcelain", "--ignored") for repo in (guarded, unwired)] == ["", ""]
    assert service.state() is None and not storage.state_path().exists(), said
    assert [path.name for path in profile.file().parent.iterdir()] == ["other.yaml"]
    assert all(page in said for page in (profile.APPS_PAGE, profile.TUNNELS_PAGE, profile.KEYS_PAGE))


def test_all_leaves_no_state_after_a_command_that_wrote(codex, guarded):
    chat = Bridge.armed(guarded.root, mode="auto")
    assert "exit code: 0" in ended(chat, chat.run_command(command="touch", args=["new"], access="write")).text
    said = cli("uninstall", "--all", "--yes", cwd=guarded.root).stdout
    assert not storage.state_path().exists(), said


def test_all_asks_about_each_thing_and_the_default_is_no(chat, guarded, tunnel_client):
    set_up_tunnel()
    answers = [("plans", ""), ("tunnel", "y"), ("runtime key", "n"), ("checkpoint", "")]
    in_terminal(["uninstall", "--all"], answers, guarded.root)
    assert guarded.read(PLAN) and "precious" in cli("checkpoints", cwd=guarded.root).stdout
    assert profile.key_file().exists() and not profile.file().exists() and service.state() is None


def test_all_spares_the_users_files_in_the_state_folder_and_behind_links(guarded, home, monkeypatch):
    shared = home / "shared"
    monkeypatch.setenv("CHEAP_LABOR_HOME", str(shared))
    (shared / "projects/thesis").mkdir(parents=True)
    for name in ("projects/thesis/draft.md", "notes.json"):
        (shared / name).write_text('{"version": 1}')
    before = contents(shared)
    cli("install", cwd=guarded.root)
    (guarded.root / ".codex-bridge").symlink_to(shared / "projects")
    cli("uninstall", "--all", "--yes", cwd=guarded.root)
    assert contents(shared) == before


def test_all_spares_a_tunnel_profile_that_we_didnt_write(home):
    profile.file().parent.mkdir(parents=True)
    profile.file().write_text("config_version: 1\n")
    profile.key_file().write_text("theirs")
    cli("uninstall", "--all", "--yes", cwd=home)
    assert profile.file().exists() and profile.key_file().exists()


def test_a_broken_config_is_left_alone_and_access_still_ends(chat, guarded):
    guarded.write({NAME: (broken := guarded.read(NAME) + "<<<<<<< HEAD\n")})
    assert "not valid TOML" in cli("uninstall", cwd=guarded.root, code=1).stdout
    assert guarded.read(NAME) == broken
    assert "revoked" in chat.refused("git_status")


@pytest.mark.parametrize(
    "before", [["allow ."], ["allow .", "install"], ["install", "uninstall", "allow ."]], ids=", ".join
)
def test_a_grant_that_install_didnt_make_stays(guarded, before):
    for words in before:
        cli(*words.split(), cwd=guarded.root)
    chat = Bridge(Bridge().call("init", project=str(guarded.root)).line("session_token"))
    assert "cheap-labor revoke" in cli("uninstall", cwd=guarded.root).stdout
    chat.git_status()


def test_a_folder_allowed_below_the_repository_stays_allowed(guarded):
    cli("allow", guarded.root / "src")
    cli("install", cwd=guarded.root)
    cli("uninstall", cwd=guarded.root)
    assert f"Allowed: {guarded.root}/src\n" in cli("status").stdout


def test_a_record_that_lists_only_the_roots_still_lets_uninstall_end_access(guarded):
    cli("install", cwd=guarded.root)
    record = {"version": 1, "data": {"roots": [str(guarded.root)]}}
    storage.state_path("installed.json").write_text(json.dumps(record))
    cli("uninstall", cwd=guarded.root)
    assert "Allowed: nothing" in cli("status").stdout


def test_all_reaches_a_clone_with_our_tables_and_state_that_was_set_aside(guarded, home):
    cli("install", cwd=guarded.root)
    guarded.commit()
    guarded.git("worktree", "add", "-q", str(home / "work/linked"))
    cli("allow", home / "work")
    storage.state_path("jobs").mkdir(exist_ok=True)
    storage.state_path("jobs/0000000a.json.damaged-abcdef").touch()
    assert "can still open it" not in cli("uninstall", "--all", "--yes", cwd=guarded.root).stdout
    assert not (home / "work/linked" / NAME).exists() and not storage.state_path().exists()
