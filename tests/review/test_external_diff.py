import subprocess
from contextlib import closing

import pytest

from cheap_labor.project.registry import Projects
from tests.support.doors import cli
from tests.support.repos import CORE, SCHEMA, Repo
from tests.support.reviewer import finding, is_current, newest_review, sent, verdict


def review(repo, *flags, folder=".", code=0):
    """`git diff FLAGS | cheap-labor review --diff-stdin`, in `folder`."""
    diff = Repo(repo.root / folder).git("diff", *flags) + "\n"
    return cli("review", "--diff-stdin", stdin=diff, cwd=repo.root / folder, code=code)


def newest_in(repo):
    with closing(Projects()) as projects:
        project = projects.open(repo.root)
        return newest_review(project)


@pytest.mark.parametrize("saved", [lambda diff: diff, lambda diff: "\ufeff" + diff.replace("\n", "\r\n")])
def test_a_supplied_diff_is_bound_to_the_files_it_describes(guarded, provider, newest, home, saved):
    guarded.touch_up(CORE)
    diff = guarded.git("diff") + "\n"
    (home / "change.diff").write_bytes(saved(diff).encode())
    cli("review", "--diff-file", home / "change.diff", cwd=guarded.root)
    assert sent(provider).endswith(diff) and is_current(newest())
    guarded.write({CORE: "something = 'else'\n"})
    cli("review", "--diff-stdin", stdin=saved(diff), cwd=guarded.root)
    assert newest().stale == {CORE}


def test_a_staged_diff_does_not_vouch_for_unstaged_lines(guarded, provider, newest):
    lines = [f"line = {number}\n" for number in range(20)]
    guarded.commit({CORE: "".join(lines)})
    guarded.touch_up(CORE, SCHEMA)
    guarded.git("add", "-A")
    guarded.write({CORE: "unstaged = 1\n" + guarded.read(CORE)})
    cli("review", "--diff-stdin", stdin=guarded.git("diff", "--cached") + "\n", cwd=guarded.root)
    assert newest().stale == {CORE}


def test_a_plain_diff_is_masked_file_by_file(repo, provider, home):
    repo.write(
        {"a/app.py": "1\n", "b/app.py": "2\n", "a/prod.env": "DB=one\n", "b/prod.env": "DB=hunter2hunter2\n"}
    )
    diff = subprocess.run(["diff", "-ru", "a", "b"], cwd=repo.root, capture_output=True, text=True).stdout
    (home / "plain").mkdir()
    assert "VERDICT: PASS" in cli("review", "--diff-stdin", stdin=diff, cwd=home / "plain").stdout
    assert "+2" in sent(provider) and "hunter2" not in sent(provider)


@pytest.mark.parametrize(
    ("folder", "flags"),
    [
        ("b", []),
        ("b", ["--relative"]),
        (".", ["--relative=b"]),
        (".", ["--no-prefix"]),
        ("b", ["--relative", "--no-prefix"]),
        (".", ["--src-prefix=before/", "--dst-prefix=after/"]),
    ],
)
def test_however_git_spells_the_paths_they_are_bound_to_the_right_files(repo, provider, folder, flags):
    names = ["app.py", 'é "x".py', "gone.py", "old name.py", "logo.png"]
    repo.commit({place + name: f"{place}{name}\n" for name in names for place in ("", "b/")})
    repo.write({"b/app.py": "2\n", 'b/é "x".py': "2\n", "b/logo.png": b"\0", "b/new.py": "new\n"})
    repo.git("rm", "-q", "b/gone.py")
    repo.git("mv", "b/old name.py", "b/new name.py")
    repo.git("add", "-A")
    provider.reply = verdict("BLOCK", finding("b/app.py"))
    review(repo, "HEAD", *flags, folder=folder)
    assert "--- a/b/app.py\n+++ b/b/app.py\n" in sent(provider)
    newest = newest_in(repo)
    assert is_current(newest) and [each.path for each in newest.findings] == ["b/app.py"]
    assert set(newest.receipt.subject.files) == {f"b/{name}" for name in (*names, "new.py", "new name.py")}


def test_paths_that_fit_two_folders_are_refused_before_anything_is_sent(repo, provider):
    repo.commit({"app.py": "1\n", "web/app.py": "1\n"})
    repo.write({"app.py": "2\n", "web/app.py": "2\n"})
    said = review(repo, "--relative", folder="web", code=1).stderr
    assert "app.py or web/app.py" in said and "--relative" in said and not provider.requests
    review(repo, "app.py")
    assert list(newest_in(repo).receipt.subject.files) == ["app.py"]


@pytest.mark.parametrize("flags", [["--relative"], ["--no-prefix"]])
def test_the_middle_of_a_key_is_masked_however_the_paths_are_spelled(repo, provider, flags):
    key = "-----BEGIN PRIVATE" + " KEY-----\n{}-----END PRIVATE KEY-----\n"
    body = "".join(f"MIIEvQIBADANBgx{number}xkqhkiG9w0BAQEFAASC\n" for number in range(20))
    repo.commit({"web/notes.txt": key.format(body)})
    repo.write({"web/notes.txt": key.format(body.replace("x10x", "xTENx"))})
    review(repo, *flags, folder="web")
    assert "xTENx" not in sent(provider) and "x9x" not in sent(provider)


def test_a_plain_diff_of_a_backup_is_bound_to_the_file(guarded, provider, newest, home):
    (home / "before").write_text(guarded.read(CORE))
    guarded.touch_up(CORE)
    command = ["diff", "-u", home / "before", CORE]
    diff = subprocess.run(command, cwd=guarded.root, capture_output=True, text=True).stdout
    cli("review", "--diff-stdin", stdin=diff, cwd=guarded.root)
    assert is_current(newest())
