from tests.support.doors import cli
from tests.support.repos import Repo


def test_rollback_previews_restores_single_paths_and_undoes(guarded, chat):
    assert "no checkpoint" in chat.refused("rollback")
    saved = chat.checkpoint(note="clean").line("checkpoint")
    chat.plan_write(file="PLAN.md", content="keep me")
    chat.edit_pack(
        writes=[{"path": "a.txt", "content": "a"}],
        edits=[{"path": "README.md", "search": "Shop", "replace": "Bad"}],
    )
    assert chat.rollback(preview=True).text.endswith("restore README.md\ndelete a.txt")
    assert "took effect once" not in chat.rollback(preview=True).text
    assert "neither here" in chat.refused("rollback", paths=["typo.txt"])
    undo = chat.rollback(paths=["README.md"]).line("checkpoint")
    assert guarded.git("status", "--porcelain") == "?? a.txt"
    chat.rollback(id=undo)
    assert guarded.read("README.md") == "# Bad\n"
    chat.rollback(id=saved)
    assert guarded.git("status", "--porcelain") == ""
    assert "keep me" in chat.plan_read().text
    assert f"{saved}" in chat.checkpoints().text


def test_restoring_everyone_asks_even_in_auto_and_lapses_if_the_files_change(guarded, chat):
    chat.checkpoint()
    guarded.touch_up("README.md")
    waiting = chat.rollback(everyone=True)
    assert "Takes back what you changed: README.md" in cli("approve").stdout
    guarded.write({"README.md": "typed after the question"})
    chat.lapsed(waiting)
    assert guarded.read("README.md") == "typed after the question"
    assert chat.approved(chat.rollback(everyone=True)).line("state") == "done"
    assert guarded.read("README.md") == "# Shop\n"


def test_rollback_asks_even_in_auto_once_head_has_moved(guarded, chat):
    chat.checkpoint()
    chat.edit_file(path="README.md", search="Shop", replace="Newer")
    guarded.git("checkout", "-qb", "other")
    head = guarded.commit()
    assert "HEAD has moved from main" in chat.approved(chat.rollback()).text
    assert guarded.git("rev-parse", "HEAD") == head


def test_the_terminal_lists_and_restores_from_a_subfolder(guarded, chat):
    saved = chat.checkpoint(note="clean \x1b[2J").line("checkpoint")
    guarded.write({".agents/workspace.json": "{}", "src/new.py": ""})
    listing = cli("checkpoints", cwd=guarded.root / "src").stdout
    assert saved in listing
    assert "\x1b" not in listing
    assert "delete src/new.py" in cli("rollback", "--preview", cwd=guarded.root).stdout
    cli("rollback", saved, "--path", "new.py", cwd=guarded.root / "src")
    assert guarded.git("status", "--porcelain") == "M .agents/workspace.json"
    cli("rollback", saved, cwd=guarded.root)
    assert guarded.git("status", "--porcelain") == ""
    cli("rollback", "../../x", cwd=guarded.root, code=1)


def test_a_second_rollback_goes_to_the_same_checkpoint(guarded, chat):
    chat.checkpoint()
    for bad in ("first", "second"):
        chat.edit_file(path="README.md", search="Shop", replace=bad)
        chat.rollback()
        assert guarded.read("README.md") == "# Shop\n"


def test_edits_to_ignored_files_and_submodules_are_rolled_back(guarded, chat, home):
    Repo.create(home / "library").commit({"note.txt": "inner words\n"})
    guarded.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(home / "library"), "lib")
    guarded.commit({".gitignore": "local.ini\n", "local.ini": "mine"})
    chat.checkpoint()
    chat.edit_pack(
        deletes=["local.ini"], edits=[{"path": "lib/note.txt", "search": "inner", "replace": "edited"}]
    )
    assert "lib/note.txt:1:edited" in chat.grep(pattern="edited").text
    assert "changes inside lib" in chat.git_status().text
    chat.rollback()
    assert (guarded.read("local.ini"), guarded.read("lib/note.txt")) == ("mine", "inner words\n")
