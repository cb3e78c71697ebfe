import re
from pathlib import Path

import pytest

from cheap_labor.timeline import trees
from tests.support.doors import Bridge, cli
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


def test_rollback_asks_in_normal_mode_and_lapses_if_the_files_change(guarded):
    chat = Bridge.armed(guarded.root)
    chat.checkpoint()
    guarded.touch_up("README.md")
    waiting = chat.rollback()
    guarded.write({"README.md": "typed after the question"})
    chat.lapsed(waiting)
    assert guarded.read("README.md") == "typed after the question"
    assert chat.approved(chat.rollback()).line("state") == "done"
    assert guarded.read("README.md") == "# Shop\n"


def test_rollback_asks_even_in_auto_once_head_has_moved(guarded, chat):
    chat.checkpoint()
    guarded.git("checkout", "-qb", "other")
    head = guarded.commit({"README.md": "newer"})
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


def test_edits_that_a_checkpoint_cannot_hold_are_named_with_their_backups(guarded, chat, home):
    Repo.create(home / "library").commit({"note.txt": "inner words\n"})
    guarded.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(home / "library"), "lib")
    guarded.commit({".gitignore": "local.ini\n", "local.ini": "mine"})
    chat.checkpoint()
    chat.edit_pack(
        deletes=["local.ini"], edits=[{"path": "lib/note.txt", "search": "inner", "replace": "edited"}]
    )
    assert "lib/note.txt:1:edited" in chat.grep(pattern="edited").text
    assert "changes inside lib" in chat.git_status().text
    report = chat.rollback().text
    assert "lib/note.txt (backup" in report
    chat.rollback(id=report.split("local.ini (backup ")[1][:8])
    assert (guarded.read("local.ini"), guarded.read("lib/note.txt")) == ("mine", "inner words\n")


def garble(path):
    content = path.read_bytes()
    path.unlink()
    path.write_bytes(content[:8].ljust(len(content), b"\0"))


def replace_with_a_folder(path):
    path.unlink()
    path.mkdir()


@pytest.mark.parametrize(
    ("damaged", "damage", "restarts"),
    [
        *(
            (name, garble, True)
            for name in ("objects/??/*", "HEAD", "config", "index", "objects/pack/*.pack")
        ),
        ("objects/??/*", garble, False),
        ("objects/pack/*.idx", garble, False),
        ("objects/pack/*.pack", Path.unlink, False),
        ("index", replace_with_a_folder, False),
        ("../checkpoints/*.json", replace_with_a_folder, False),
    ],
)
def test_a_damaged_store_mends_itself_before_anything_relies_on_it(guarded, chat, damaged, damage, restarts):
    guarded.write({"note.txt": "one\n"})
    guarded.write({f"many/{number}": str(number) for number in range(301 if "/pack/" in damaged else 0)})
    chat.checkpoint()
    cli("stop" if restarts else "jobs")
    assert list(map(damage, list(trees.directory(guarded.root).glob(damaged))))
    cli("jobs")
    backup = re.search(r'id="(\w+)"', chat.edit_pack(deletes=["note.txt"]).text)[1]
    chat.rollback(id=backup)
    assert guarded.read("note.txt") == "one\n"
    saved = chat.checkpoint().line("checkpoint")
    guarded.touch_up("note.txt", "README.md")
    chat.rollback(id=saved)
    assert (guarded.read("note.txt"), guarded.read("README.md")) == ("one\n", "# Shop\n")
    assert saved in chat.checkpoints().text


def test_a_rollback_whose_undo_would_be_damaged_changes_nothing_and_then_works(guarded, chat):
    saved = chat.checkpoint().line("checkpoint")
    guarded.write({"note.txt": "one\n"})
    chat.checkpoint(note="with the note")
    blob = guarded.git("hash-object", "note.txt")
    garble(trees.directory(guarded.root) / f"objects/{blob[:2]}/{blob[2:]}")
    assert "nothing was changed" in chat.refused("rollback", id=saved)
    chat.rollback(id=chat.rollback(id=saved).line("checkpoint"))
    assert guarded.read("note.txt") == "one\n"
