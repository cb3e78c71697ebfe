import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheap_labor.base.errors import UserError
from cheap_labor.setup.codex_config import NAME, CodexConfig
from cheap_labor.setup.managed_toml import HOOK, MARK, SERVER

THEIR_HOOK = '[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "make lint"\n'
PIECES = [
    "# a comment with 'a quote and [a bracket\n",
    "\n",
    '[mcp_servers.docs]\ncommand   = "docs"  # aligned\nargs = [\n  ["x"],\n]\n',
    f"[a]\ntext = '''\n[mcp_servers.cheap-labor] {MARK}\n'''\n",
    '[b]\ntext = """say \\""" [\n"""" # café\n',
    THEIR_HOOK,
    "[mcp_servers]\nother = { command = 'x' }\n",
    "  [ 'odd . name' ]\n\tx = '\\'\n",
]


def edit(repo, old, new):
    assert old in repo.read(NAME)
    repo.write({NAME: repo.read(NAME).replace(old, new, 1)})


@given(
    st.lists(st.sampled_from(PIECES), unique=True),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_adding_then_removing_gives_the_file_back_byte_for_byte(repo, pieces, bom, newline, is_open_ended):
    text = "".join(pieces)
    original = bom + (text.removesuffix("\n") if is_open_ended else text).replace("\n", newline)
    repo.write({NAME: original})
    assert CodexConfig(repo.root).add(hooks=False)
    assert CodexConfig(repo.root).add(hooks=True)
    assert not CodexConfig(repo.root).add(hooks=True)
    installed = repo.read(NAME)
    assert installed.startswith(original)
    assert "\r\n" not in original or "\n" not in installed.replace("\r\n", "")
    parsed = tomllib.loads(installed.removeprefix(bom))
    assert parsed["mcp_servers"]["cheap-labor"] == SERVER
    assert parsed["hooks"]["Stop"][-1] == {"hooks": [HOOK]}
    CodexConfig(repo.root).remove()
    assert repo.read(NAME) == original


def test_a_file_and_folder_that_we_made_go_again(repo):
    CodexConfig(repo.root).add(hooks=True)
    CodexConfig(repo.root).remove()
    assert not (repo.root / ".codex").exists()


def test_the_users_lines_in_and_after_our_tables_are_all_kept(repo):
    CodexConfig(repo.root).add(hooks=True)
    edit(repo, "env_vars", "# slow laptop\nstartup_timeout_sec = 90\ndisabled_tools = [\n  'x',\n]\nenv_vars")
    edit(repo, "timeout = 30", "timeout = 45")
    after = "\n# ours\n[profiles.fast]\nmodel = 'm'\n"
    repo.write({NAME: repo.read(NAME) + "[mcp_servers.cheap-labor.env]\nA = '1'\n" + after})
    edited = repo.read(NAME)

    assert not CodexConfig(repo.root).add(hooks=True)
    assert repo.read(NAME) == edited

    removal = CodexConfig(repo.root).remove()
    assert repo.read(NAME) == (
        "# slow laptop\n# startup_timeout_sec = 90\n# disabled_tools = [\n#   'x',\n# ]\n# timeout = 45\n"
        "# [mcp_servers.cheap-labor.env]\n# A = '1'\n" + after
    )
    assert len(removal.commented_out) == 5


def test_a_hook_that_the_user_put_into_our_group_keeps_its_matcher(repo):
    CodexConfig(repo.root).add(hooks=True)
    edit(
        repo,
        "\n[[hooks.Stop]]",
        '[[hooks.PreToolUse.hooks]]\ntype = "command"\ncommand = "audit"\n\n[[hooks.Stop]]',
    )
    assert CodexConfig(repo.root).remove().moved_hooks
    group = {"matcher": "^(apply_patch|Bash)$", "hooks": [{"type": "command", "command": "audit"}]}
    assert tomllib.loads(repo.read(NAME)) == {"hooks": {"PreToolUse": [group]}}
    assert not CodexConfig(repo.root).has_ours


@pytest.mark.parametrize("theirs_first", [True, False])
def test_removal_says_when_the_users_hooks_lose_their_position(repo, theirs_first):
    repo.write({NAME: THEIR_HOOK * theirs_first})
    CodexConfig(repo.root).add(hooks=True)
    repo.write({NAME: repo.read(NAME) + THEIR_HOOK * (not theirs_first)})
    assert CodexConfig(repo.root).remove().moved_hooks is not theirs_first
    assert repo.read(NAME) == THEIR_HOOK


def test_a_hook_wired_by_hand_is_neither_doubled_nor_removed(repo):
    by_hand = THEIR_HOOK.replace("make lint", "/opt/cheap-labor hook")
    repo.write({NAME: by_hand})
    CodexConfig(repo.root).add(hooks=True)
    assert CodexConfig(repo.root).hook_commands("Stop") == ["/opt/cheap-labor hook"]
    CodexConfig(repo.root).remove()
    assert repo.read(NAME) == by_hand


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[mcp_servers."cheap-labor"]\ncommand = "node"\n', "didn't write"),
        ('mcp_servers.cheap-labor = { command = "node" }\n', "didn't write"),
        ('mcp_servers = { docs = { command = "docs" } }\n', "inline"),
        ("[hooks]\nStop = []\n", "inline"),
        ("[hooks.Stop]\nx = 1\n", "can't add to"),
        ("model = \n", "line 1"),
        ("a = 1\na = 2\n", "not valid TOML"),
        ("model = 'x'\n".encode("utf-16"), "UTF-8"),
        ("# x\n" * 300_000, "limit"),
    ],
    ids=range(9),
)
def test_a_file_that_we_cant_extend_is_refused_untouched(repo, content, cause):
    repo.write({NAME: content})
    before = (repo.root / NAME).read_bytes()
    with pytest.raises(UserError, match=cause):
        CodexConfig(repo.root).add(hooks=True)
    assert (repo.root / NAME).read_bytes() == before


def test_a_link_to_the_users_own_codex_folder_is_refused(repo, home):
    (home / ".codex").mkdir()
    (repo.root / ".codex").symlink_to(home / ".codex")
    with pytest.raises(UserError, match="link"):
        CodexConfig(repo.root).add(hooks=True)
    assert not list((home / ".codex").iterdir())


def test_a_link_inside_the_repository_and_the_files_mode_stay(repo):
    repo.write({"shared.toml": "model = 'm'\n", ".codex/notes": ""})
    (repo.root / "shared.toml").chmod(0o640)
    (repo.root / NAME).symlink_to("../shared.toml")
    CodexConfig(repo.root).add(hooks=False)
    assert (repo.root / NAME).is_symlink() and MARK in repo.read("shared.toml")
    assert (repo.root / "shared.toml").stat().st_mode & 0o777 == 0o640
