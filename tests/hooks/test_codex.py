import json
import os

import pytest

from cheap_labor.base import state_dirs
from tests.support.doors import appending, cli, eventually, hook, patch_of
from tests.support.lsp import LspClient
from tests.support.repos import CORE, FORMAT, SCHEMA, Repo, guarded_repo


def apply_patch(cwd, *sections, **fields):
    return hook(cwd, tool_name="apply_patch", tool_input={"command": patch_of(*sections)}, **fields)


def shell(cwd, command, **fields):
    return hook(cwd, tool_name="Bash", tool_input={"command": command}, **fields)


def denial(output):
    return output.get("hookSpecificOutput", {}).get("permissionDecisionReason")


def context(output):
    return output["hookSpecificOutput"]["additionalContext"]


def test_a_fragile_file_alone_is_denied_with_its_evidence(guarded):
    reason = denial(apply_patch(guarded.root, appending(CORE)))
    for expected in (CORE, SCHEMA, FORMAT, "rounding broke billing", "reverted once", "OBSERVED", "waive"):
        assert expected in reason
    complete = apply_patch(guarded.root, *map(appending, (CORE, SCHEMA, FORMAT)))
    assert "WARN" in context(complete)
    assert apply_patch(guarded.root, appending("README.md")) == {}


def test_earlier_work_covers_partners_and_is_never_remembered_wrongly(guarded):
    assert denial(apply_patch(guarded.root, appending(CORE)))
    guarded.touch_up(SCHEMA, FORMAT)
    assert not denial(apply_patch(guarded.root, appending(CORE)))
    guarded.write({SCHEMA: "fields = 1\n"})
    assert f"{SCHEMA}, which is missing" in denial(apply_patch(guarded.root, appending(CORE)))


def test_a_partner_must_really_change(guarded):
    (guarded.root / SCHEMA).chmod(0o755)
    for pretence in (
        f"*** Update File: {SCHEMA}\n@@\n fields = 1",
        f"*** Update File: {SCHEMA}\n@@\n-fields = 1\n+fields = 1",
        f"*** Add File: {SCHEMA}\n+fields = 1",
        f"*** Add File: notes.txt\n+*** Update File: {SCHEMA}",
        f"*** Update File: README.md\n@@\n *** Update File: {SCHEMA}\n+more",
    ):
        reason = denial(apply_patch(guarded.root, appending(CORE), appending(FORMAT), pretence))
        assert f"{SCHEMA}, which is missing" in reason


def test_restoring_is_never_denied_and_a_restored_partner_covers_nothing(guarded):
    guarded.write({CORE: "rate = 2\n"})
    assert not denial(apply_patch(guarded.root, f"*** Update File: {CORE}\n@@\n-rate = 2\n+rate = 1"))
    guarded.write({SCHEMA: "fields = 2\n", FORMAT: "width = 2\n"})
    restore = f"*** Update File: {SCHEMA}\n@@\n-fields = 2\n+fields = 1"
    assert denial(apply_patch(guarded.root, appending(CORE), restore))


def test_a_patch_is_judged_only_on_its_own_files(guarded):
    guarded.touch_up(CORE)
    assert apply_patch(guarded.root, appending("README.md")) == {}


@pytest.mark.parametrize("branch", ["main", "topic"])
def test_a_deleted_partner_is_stale_not_missing(guarded, branch):
    guarded.git("checkout", "-qB", branch)
    guarded.git("rm", "-q", FORMAT)
    guarded.commit()
    output = apply_patch(guarded.root, appending(CORE), appending(SCHEMA))
    assert f"no longer there: {FORMAT}" in context(output)


def test_paths_resolve_against_cwd_and_never_by_suffix(guarded, home):
    guarded.write({f"vendor/{CORE}": "rate = 1\n"})
    os.symlink(guarded.root, home / "link")
    os.symlink(CORE, guarded.root / "alias.py")
    assert denial(apply_patch(guarded.root / "src", appending("core.py")))
    assert denial(apply_patch(guarded.root / "src", appending(guarded.root / CORE)))
    assert denial(apply_patch(home / "link", appending("./src/../src/core.py")))
    assert denial(apply_patch(home, appending(guarded.root / CORE)))
    assert denial(apply_patch(guarded.root, appending("alias.py")))
    assert not denial(apply_patch(guarded.root / "vendor", appending(CORE)))
    assert not denial(apply_patch(guarded.root, appending(home / "elsewhere" / CORE)))


def test_a_nested_repository_is_judged_by_its_own_rules(repo):
    guarded_repo(repo.root / "inner")
    assert denial(apply_patch(repo.root, appending(f"inner/{CORE}")))


def test_moves_and_deletions_are_judged_on_both_names(guarded):
    assert denial(apply_patch(guarded.root, f"*** Update File: README.md\n*** Move to: {CORE}\n@@\n+x"))
    assert denial(apply_patch(guarded.root, f"*** Update File: {CORE}\n*** Move to: new.py\n@@\n rate = 1"))
    assert denial(apply_patch(guarded.root, f"*** Delete File: {CORE}"))


def test_patches_inside_shell_commands(guarded):
    patch, local = patch_of(appending(CORE)), patch_of(appending("core.py"))
    assert denial(shell(guarded.root, f"apply_patch <<'EOF'\n{patch}EOF"))
    assert denial(shell(guarded.root, f"cd 'src' && applypatch <<EOF\n{local}EOF\n"))
    assert denial(shell(guarded.root, f"apply_patch '{patch}'"))
    assert shell(guarded.root, f"cat > notes.md <<'EOF'\n{patch}EOF") == {}
    assert shell(guarded.root, "ls") == {}
    for prefix in ("cd ~/work/shop/src &&", 'cd "$PWD/src" &&', "pushd src && FOO=1"):
        assert denial(shell(guarded.root, f"{prefix} apply_patch <<'EOF'\n{local}EOF"))
    for prefix in ("(cd src && ls) &&", "cd src && ls && cd - &&"):
        assert denial(shell(guarded.root, f"{prefix} apply_patch <<'EOF'\n{patch}EOF"))
    assert "end of the turn" in context(
        shell(guarded.root, f'cd "$(where)" && apply_patch <<EOF\n{patch}EOF')
    )


def test_events_that_name_a_file(guarded):
    assert denial(hook(guarded.root, tool_name="Edit", tool_input={"file_path": str(guarded.root / CORE)}))
    assert hook(guarded.root, tool_name="Read", tool_input={"file_path": CORE}) == {}
    guarded.write({CORE: "rate = 2\n"})
    for restoring in ({"content": "rate = 1\n"}, {"old_string": "2", "new_string": "1"}):
        assert not denial(hook(guarded.root, tool_name="Edit", tool_input={"file_path": CORE, **restoring}))
    assert denial(
        hook(guarded.root, tool_name="Write", tool_input={"file_path": CORE, "content": "rate = 3"})
    )


def test_the_end_of_a_turn_catches_shell_edits_once(guarded):
    shell(guarded.root, f"sed -i s/1/2/ {CORE}")
    guarded.write({CORE: "rate = 2\n"})
    first = hook(guarded.root, "Stop", stop_hook_active=False)
    assert first["decision"] == "block"
    assert SCHEMA in first["reason"]
    second = hook(guarded.root, "Stop", stop_hook_active=True)
    assert "decision" not in second
    assert "DENY" in second["systemMessage"]


def test_a_turn_is_not_blamed_for_the_users_own_edits(guarded):
    guarded.touch_up(CORE)
    hook(guarded.root, "UserPromptSubmit", prompt="tidy the README")
    guarded.touch_up("README.md")
    assert hook(guarded.root, "Stop") == {}
    assert "decision" not in hook(guarded.root, "Stop", turn_id="never seen")


def test_a_turn_is_not_blamed_for_what_the_editor_saves_during_it(guarded):
    with LspClient(guarded.root) as editor:
        hook(guarded.root, "UserPromptSubmit", prompt="tidy the README")
        guarded.touch_up(CORE)
        editor.notify("textDocument/didSave", {"textDocument": {"uri": (guarded.root / CORE).as_uri()}})
        eventually(lambda: hook(guarded.root, "Stop") == {})
        guarded.write({CORE: "rate = 'by the agent'\n"})
        assert hook(guarded.root, "Stop")["decision"] == "block"


def test_a_turn_that_commits_is_still_judged(guarded):
    guarded.git("checkout", "-qb", "topic")
    hook(guarded.root, "UserPromptSubmit")
    guarded.touch_up(CORE)
    guarded.commit()
    assert hook(guarded.root, "Stop")["decision"] == "block"


def test_mined_partners_are_context_once_and_an_alarm_at_the_end(repo):
    for number in range(20):
        repo.commit({"api.py": f"a = {number}\n", "client.py": f"c = {number}\n"})
    eventually(lambda: "unavailable" not in json.dumps(apply_patch(repo.root, appending("other.py"))))
    assert "client.py (20 of 20 commits" in context(apply_patch(repo.root, appending("api.py")))
    assert apply_patch(repo.root, appending("api.py")) == {}
    repo.touch_up("api.py")
    assert "client.py is probably missing" in hook(repo.root, "Stop")["systemMessage"]
    cli("config", "strict", "true")
    assert not denial(apply_patch(repo.root, appending("api.py")))
    assert hook(repo.root, "Stop")["decision"] == "block"


@pytest.mark.parametrize(
    "event", ["", "not json", "[]", '{"tool_input": 3}', '{"tool_input": {"command": "x"}}']
)
def test_a_bad_event_lets_codex_go_on_and_says_so(guarded, event):
    output = json.loads(cli("hook", stdin=event, cwd=guarded.root).stdout)
    assert "unavailable" in context(output)
    assert not denial(output)


def test_missing_or_broken_evidence_is_never_silent(guarded, home):
    guarded.write({".agents/workspace.json": '{\n"manual": {},\n}'})
    assert "line 2" in context(apply_patch(guarded.root, appending(CORE)))
    bare = Repo.create(home / "bare")
    assert "no .agents/workspace.json" in context(apply_patch(bare.root, "*** Add File: a\n+a"))


def test_a_sidecar_that_cannot_start_never_blocks_codex(guarded):
    os.makedirs(state_dirs.socket_folder())
    os.chmod(state_dirs.socket_folder(), 0o777)
    assert "mode 0700" in context(apply_patch(guarded.root, appending(CORE)))


def test_hundreds_of_findings_stay_short(repo):
    names = [f"file{number}.py" for number in range(300)]
    repo.write(dict.fromkeys([*names, "hub.py"], "x\n"))
    rules = [{"path": name, "evidence": ["broke"]} for name in names]
    repo.write_artifact({"fragileFiles": rules, "coChangePatterns": {"hub.py": names}})
    repo.commit()
    reason = denial(apply_patch(repo.root, *map(appending, names)))
    shown = reason.count("DENY")
    assert len(reason) < 5000
    assert f"{300 - shown} more findings left out" in reason


def test_each_call_brings_its_own_variables(guarded, home):
    (home / "empty.json").write_text('{"manual": {}}')
    event = json.dumps({"cwd": str(guarded.root), "tool_input": {"command": patch_of(appending(CORE))}})
    assert not cli(
        "hook", stdin=event, env={**os.environ, "WORKSPACE_JSON_PATH": str(home / "empty.json")}
    ).stdout
    assert denial(json.loads(cli("hook", stdin=event).stdout))
