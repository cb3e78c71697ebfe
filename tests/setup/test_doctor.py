from cheap_labor.setup.codex_config import NAME
from tests.support.doors import cli
from tests.support.repos import Repo
from tests.support.setup import checks, put_on_path, set_up_tunnel, try_incomplete_patch


def failing(found):
    assert all(each["fix"] for each in found.values() if each["status"] == "fail")
    return [name for name, each in found.items() if each["status"] == "fail"]


def test_a_whole_set_up_passes_every_check_and_asks_no_model(codex, guarded, tunnel_client):
    cli("install", "--with-hook", "--trust", cwd=guarded.root)
    set_up_tunnel()
    found = checks("doctor", cwd=guarded.root, code=0)
    assert [name for name, each in found.items() if each["status"] == "ok"] == [
        *("git", "sidecar", "tools for ChatGPT", "codex", "codex login", "codex model", "codex sandbox"),
        *("artifact", "folder", "tools for Codex", "hook", "trust", "tunnel running", "tunnel polling"),
        "tunnel delivering",
    ]
    assert "4 tools" in found["tools for Codex"]["detail"]
    assert not codex.model.requests
    assert guarded.git("status", "--porcelain", "--ignored", "-uall") == f"?? {NAME}"


def test_parts_that_were_never_set_up_are_no_failure(codex, home, repo):
    assert "off  repository" in cli("doctor", cwd=home).stdout
    assert checks("doctor", cwd=repo.root, code=0)["hook"]["status"] == "off"


def test_a_hook_that_changed_since_it_was_trusted_fails(codex, guarded):
    cli("install", "--with-hook", "--trust", cwd=guarded.root)
    guarded.write({NAME: guarded.read(NAME).replace("timeout = 30", "timeout = 31", 1)})
    found = checks("doctor", cwd=guarded.root, code=1)
    assert failing(found) == ["trust"] and "--trust" in found["trust"]["fix"]
    cli("install", "--trust", cwd=guarded.root)
    cli("doctor", cwd=guarded.root)


def test_each_fault_is_named_with_its_fix_and_hides_no_other(codex, guarded, tunnel_client):
    set_up_tunnel(key="revoked", code=1)
    cli("config", "model", "gpt-0")
    codex.config.write_text(codex.config.read_text() + "requires_openai_auth = true\n")
    guarded.write({".agents/workspace.json": '{\n"manual": {},\n}', NAME: "model = \n"})
    put_on_path("code", "exit 3")
    found = checks("doctor", cwd=guarded.root, code=1)
    assert failing(found) == [
        "codex login",
        "codex model",
        "artifact",
        "config",
        "extension",
        "tunnel polling",
    ]
    assert "line 2" in found["artifact"]["detail"]


def test_missing_codex_and_old_git_are_named(home, no_program):
    no_program("codex")
    (home / "bin/git").unlink()
    put_on_path("git", "echo git version 2.20.1")
    found = checks("doctor", cwd=home, code=1)
    assert failing(found) == ["git", "codex"]
    assert "2.20.1" in found["git"]["detail"]


def test_a_linked_worktree_with_no_codex_folder_is_told_that_no_hook_runs(codex, guarded, home):
    cli("install", "--with-hook", "--trust", cwd=guarded.root)
    guarded.git("worktree", "add", "-q", str(home / "linked"))
    linked = Repo(home / "linked")
    found = checks("doctor", cwd=linked.root, code=1)
    assert failing(found) == ["hook"] and "linked worktree" in found["hook"]["detail"]
    assert try_incomplete_patch(codex, linked) == "applied"

    linked.git("restore", ".")
    assert "`cheap-labor install`" in found["hook"]["fix"]
    cli("install", cwd=linked.root)
    assert checks("doctor", cwd=linked.root, code=0)["hook"]["status"] == "ok"
    assert try_incomplete_patch(codex, linked) == "denied"


def test_a_config_that_codex_cant_load_is_not_taken_for_a_missing_login(codex, guarded):
    codex.config.write_text(
        codex.config.read_text().replace('provider = "scripted"', 'provider = "Scripted"')
    )
    found = checks("doctor", cwd=guarded.root, code=1)
    assert failing(found) == ["codex config"] and "`Scripted` not found" in found["codex config"]["detail"]
