"""Where the file system ignores case, as macOS's does, each spelling names the same file."""

import os

import pytest

from tests.support.caseless import caseless_folder
from tests.support.doors import Bridge, appending, cli, hook, patch_of
from tests.support.repos import guarded_repo


@pytest.fixture
def shop(home):
    with caseless_folder(home) as folder:
        repo = guarded_repo(folder / "shop")
        repo.commit({"Lib/Cart.py": "a = 1\nb = 2\n"}, "Add a cart")
        yield repo
        cli("stop")


@pytest.fixture
def chat(shop):
    return Bridge.armed(shop.root, "auto")


def on_disk(repo):
    [folder] = [name for name in os.listdir(repo.root) if name.lower() == "lib"]
    return {f"{folder}/{name}": repo.read(f"{folder}/{name}") for name in os.listdir(repo.root / folder)}


@pytest.mark.parametrize("only", [None, ["Lib/Cart.py"]])
@pytest.mark.parametrize(("old", "new"), [("Lib/Cart.py", "Lib/cart.py"), ("Lib", "lib")])
def test_a_rename_of_case_alone_is_rolled_back_and_made_again(shop, chat, old, new, only):
    saved, before = chat.checkpoint().line("checkpoint"), on_disk(shop)
    shop.git("mv", old, "aside")
    shop.git("mv", "aside", new)
    after = on_disk(shop)
    undo = chat.approved(chat.rollback(id=saved, paths=only, everyone=True)).line("checkpoint")
    assert on_disk(shop) == before != after
    chat.rollback(id=undo)
    assert on_disk(shop) == after


def test_a_pack_keeps_every_edit_to_a_file_that_it_spells_in_two_ways(shop, chat):
    edits = [("Lib/Cart.py", "a = 1", "a = 5"), ("LIB/cart.py", "b = 2", "b = 6")]
    chat.edit_pack(edits=[dict(zip(("path", "search", "replace"), edit, strict=True)) for edit in edits])
    assert on_disk(shop) == {"Lib/Cart.py": "a = 5\nb = 6\n"}
    twins = chat.call("edit_pack", writes=[{"path": name, "content": name} for name in ("new.py", "NEW.py")])
    assert twins.is_error and not (shop.root / "new.py").exists()


def test_any_spelling_finds_a_files_history_and_rules(shop, chat):
    assert "Add a cart" in chat.git_log(path="LIB").text
    assert "DENY" in chat.call("edit_file", path="SRC/Core.py", search="1", replace="2").text
    answer = hook(
        shop.root / "SRC", tool_name="apply_patch", tool_input={"command": patch_of(appending("CORE.py"))}
    )
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_a_project_typed_in_another_case_is_the_same_project(shop, chat):
    assert f"Project: {shop.root} " in Bridge().init(project=str(shop.root.with_name("SHOP"))).text
    assert "Revoked 1 grant" in cli("revoke", shop.root.with_name("Shop")).stdout
