import pytest

from cheap_labor.git import log
from cheap_labor.git.gateway import Git
from tests.support.repos import Repo


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_recent_commits_come_newest_first_and_by_path(tmp_path, object_format):
    repo = Repo.create(tmp_path / "shop", f"--object-format={object_format}")
    first = repo.commit({"a": "1"}, "Add a: the first")
    repo.commit({"b": "1"}, "Add b")
    repo.git("commit", "-q", "--allow-empty", "--allow-empty-message", "-m", "")
    git = Git(repo.root)
    lines = [
        f"{each.short_id} {each.day} {each.author}: {each.subject}" for each in log.recent_commits(git, 9)
    ]
    assert "\n".join(lines) == repo.git("log", "--format=%h %as %an: %s")
    assert [each.id for each in log.recent_commits(git, 9, "a")] == [first]
    assert len(log.recent_commits(git, 2)) == 2
