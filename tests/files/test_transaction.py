import errno
import os
import subprocess
import sys

import pytest

from cheap_labor.base import files
from cheap_labor.base.errors import UserError
from cheap_labor.edits.draft import Draft
from cheap_labor.state import SidecarState
from tests.support.doors import Bridge

# Dies as SIGKILL would, just after the first file of the pack is in place.
HALF_A_PACK = """
import os, pathlib, sys
from cheap_labor.state import SidecarState
from cheap_labor.edits.draft import Draft

real = os.replace
def replace_then_die(source, target):
    real(source, target)
    if str(target).endswith("a.txt"):
        os._exit(9)
os.replace = replace_then_die
draft = Draft(SidecarState().workdir(pathlib.Path(sys.argv[1])))
draft.edit("a.txt", "old", "new", every=False)
draft.edit("b.txt", "old", "new", every=False)
draft.apply()
"""


def test_a_pack_cut_short_is_reported_and_can_be_undone(repo):
    repo.write({"a.txt": "old", "b.txt": "old"})
    assert subprocess.run([sys.executable, "-c", HALF_A_PACK, repo.root]).returncode == 9
    assert (repo.read("a.txt"), repo.read("b.txt")) == ("new", "old")
    chat = Bridge.armed(repo.root, "auto")
    warning = chat.list_tree().text
    assert "half made" in warning
    chat.rollback(id=warning.split('"')[1])
    assert (repo.read("a.txt"), repo.read("b.txt")) == ("old", "old")


@pytest.mark.parametrize("room", range(5))
def test_a_disk_that_fills_at_any_point_changes_no_file(repo, monkeypatch, room):
    repo.commit({"a.txt": "old", "b.txt": "old"})
    draft = Draft(SidecarState().workdir(repo.root))
    draft.edit("a.txt", "old", "new", every=False)
    draft.edit("b.txt", "old", "new", every=False)
    write_new, writes_left = files.write_new, iter(range(room + 3))

    def until_full(*args, **options):
        if next(writes_left, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write_new(*args, **options)

    monkeypatch.setattr(files, "write_new", until_full)
    with pytest.raises((UserError, OSError), match="No space left"):
        draft.apply()
    assert repo.git("status", "--porcelain") == ""
