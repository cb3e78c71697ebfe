import errno
import os
import subprocess
import sys

import pytest

from cheap_labor.base import files
from cheap_labor.base.errors import UserError
from cheap_labor.edits.draft import Draft
from cheap_labor.edits.replace import Replacement
from cheap_labor.state import SidecarState
from tests.support.doors import Bridge

# Dies as SIGKILL would, just after the first file of the pack is in place.
HALF_A_PACK = """
import os, pathlib, sys
from cheap_labor.state import SidecarState
from cheap_labor.edits.draft import Draft
from cheap_labor.edits.replace import Replacement
real = os.replace
def replace_then_die(source, target):
    real(source, target)
    if str(target).endswith("a.txt"):
        os._exit(9)
os.replace = replace_then_die
sidecar, folder = SidecarState(), pathlib.Path(sys.argv[1])
draft = Draft(sidecar.workdir(folder))
draft.edit("a.txt", Replacement("old", "new"))
draft.edit("b.txt", Replacement("old", "new"))
with sidecar.timelines.of(folder).opened() as ledger:
    draft.apply(ledger, sidecar.chats.of(sys.argv[2]).id)
"""


def test_a_pack_cut_short_is_reported_and_can_be_undone(repo):
    repo.write({"a.txt": "old", "b.txt": "old"})
    chat = Bridge.armed(repo.root, "auto")
    assert subprocess.run([sys.executable, "-c", HALF_A_PACK, repo.root, chat.token]).returncode == 9
    assert (repo.read("a.txt"), repo.read("b.txt")) == ("new", "old")
    warning = chat.list_tree().text
    assert "half made" in warning
    chat.rollback(id=warning.split('"')[1])
    assert (repo.read("a.txt"), repo.read("b.txt")) == ("old", "old")


@pytest.mark.parametrize("room", range(4))
def test_a_disk_that_fills_at_any_point_changes_no_file(repo, monkeypatch, room):
    repo.commit({"a.txt": "old", "b.txt": "old"})
    sidecar = SidecarState()
    draft = Draft(sidecar.workdir(repo.root))
    draft.edit("a.txt", Replacement("old", "new"))
    draft.edit("b.txt", Replacement("old", "new"))
    write_new, writes_left = files.write_new, iter(range(room))

    def until_full(*args, **options):
        if next(writes_left, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write_new(*args, **options)

    monkeypatch.setattr(files, "write_new", until_full)
    with (
        pytest.raises((UserError, OSError), match="No space left"),
        sidecar.timelines.of(repo.root).opened() as ledger,
    ):
        draft.apply(ledger, "a")
    sidecar.close()
    assert repo.git("status", "--porcelain") == ""


def test_an_edit_and_its_undo_keep_hard_links(repo, home):
    repo.write({"a.txt": "old", "package.json": "{}", "node_modules/x/index.js": "old"})
    os.link(repo.root / "a.txt", repo.root / "twin.txt")
    os.link(repo.root / "node_modules/x/index.js", home / "package-store")
    chat = Bridge.armed(repo.root)
    saved = chat.checkpoint().line("checkpoint")
    for path in ("a.txt", "node_modules/x/index.js"):
        chat.edit_file(path=path, search="old", replace="new")
    assert (repo.read("twin.txt"), (home / "package-store").read_text()) == ("new", "old")
    chat.rollback(id=saved)
    assert (repo.read("twin.txt"), repo.read("node_modules/x/index.js")) == ("old", "old")
    assert (repo.root / "a.txt").samefile(repo.root / "twin.txt")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_as_root_an_edit_keeps_the_owner_and_a_new_file_gets_its_folders(repo):
    repo.write({"app/a.txt": "old"})
    os.chown(repo.root / "app", 1200, 1201)
    os.chown(repo.root / "app/a.txt", 1300, 1301)
    Bridge.armed(repo.root).edit_pack(
        edits=[{"path": "app/a.txt", "search": "old", "replace": "new"}],
        writes=[{"path": "app/new/b.txt", "content": "b"}],
    )
    statuses = [(repo.root / name).stat() for name in ("app/a.txt", "app/new", "app/new/b.txt")]
    assert [(each.st_uid, each.st_gid) for each in statuses] == [(1300, 1301), (1200, 1201), (1200, 1201)]
