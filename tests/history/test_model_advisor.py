import os

import pytest

from tests.support.histories import API, CLIENT, DOCS, alarms, commits, counts, everyday, mined
from tests.support.repos import Repo


def test_twenty_joint_changes_of_twenty_warn_in_the_shortest_history(repo):
    commits(repo, *[[API, CLIENT]] * 20)
    (suggestion,) = mined(repo).advisor.suggest([API])
    assert (suggestion.path, suggestion.source) == (CLIENT, API)
    assert suggestion.alarm == "strict"
    assert f"changed together with {API} in 20 of 20 commits" in suggestion.because
    assert repo.git("rev-parse", "HEAD")[:10] in suggestion.because


def test_an_unbroken_run_warns_however_long_ago_and_however_large_the_change(repo):
    commits(repo, *[[API, CLIENT]] * 20, *[[f"lib/part{number % 60}.py"] for number in range(600)])
    advisor = mined(repo).advisor
    assert alarms(advisor, API) == [CLIENT]
    assert alarms(advisor, API, *(f"new/file{number}.py" for number in range(5000))) == [CLIENT]


def test_every_missing_partner_alarms(repo):
    commits(repo, *everyday(10), *[["a.py", "b.sql", "c.json"]] * 15)
    assert sorted(alarms(mined(repo).advisor, "a.py")) == ["b.sql", "c.json"]


def test_complete_and_covered_changes_do_not_alarm(repo):
    commits(repo, *everyday(25))
    advisor = mined(repo).advisor
    assert alarms(advisor, API) == [CLIENT]
    assert alarms(advisor, API, CLIENT) == alarms(advisor, "lib/part6.py") == alarms(advisor, "new.py") == []
    assert CLIENT not in [each.path for each in advisor.suggest([API], {CLIENT})]
    assert advisor.suggest([]) == []


def test_coupling_has_a_direction(repo):
    commits(repo, *[[API, DOCS], [DOCS], [DOCS], [DOCS]] * 20)
    advisor = mined(repo).advisor
    assert (alarms(advisor, API), alarms(advisor, DOCS)) == ([DOCS], [])
    assert (counts(advisor, API), counts(advisor, DOCS)) == ({DOCS: (20, 20)}, {})


def test_a_habit_that_ended_stops_alarming(repo):
    commits(repo, *[[API, CLIENT]] * 30, *[[API]] * 30)
    assert alarms(mined(repo).advisor, API) == []


def test_a_new_habit_is_cited_with_its_recent_counts(repo):
    commits(repo, *[[API]] * 40, *[[API, CLIENT]] * 12)
    because = mined(repo).advisor.suggest([API])[0].because
    assert "in 12 of 52 commits" in because and "in 10 of the last 10" in because


def test_a_test_file_is_suggested_by_its_name_but_never_alarms(repo):
    commits(repo, *everyday(10), ["src/tax.py"], ["tests/test_tax.py"], ["tests/test_fee.py"], *everyday(10))
    tests = [each for each in mined(repo).advisor.suggest(["src/tax.py"]) if each.path.startswith("tests/")]
    assert tests[0].path == "tests/test_tax.py"
    assert (tests[0].because, tests[0].alarm) == ("named like src/tax.py", "none")


def test_renamed_partners_keep_their_history(repo):
    commits(repo, *everyday(20))
    repo.commit({CLIENT: "".join(f"line {number}\n" for number in range(50))})
    repo.git("mv", CLIENT, "src/middle.py")
    repo.commit()
    repo.git("mv", "src/middle.py", "src/sdk.py")
    repo.touch_up("src/sdk.py")
    repo.commit()
    assert counts(mined(repo).advisor, API) == {"src/sdk.py": (20, 20)}


def test_a_reused_name_inherits_nothing(repo):
    commits(repo, *everyday(20))
    repo.git("mv", CLIENT, "src/sdk.py")
    repo.commit()
    repo.commit({CLIENT: "something else\n"})
    advisor = mined(repo).advisor
    assert (counts(advisor, API), counts(advisor, CLIENT)) == ({"src/sdk.py": (20, 20)}, {})


@pytest.mark.parametrize("committed", [True, False])
def test_a_deleted_partner_is_never_named(repo, committed):
    commits(repo, *everyday(20))
    (repo.root / CLIENT).unlink()
    if committed:
        repo.commit()
    advisor = mined(repo).advisor
    assert counts(advisor, API) == {}
    assert CLIENT not in [each.path for each in advisor.suggest([API])]


@pytest.mark.parametrize(
    "name", ["src/café.ts", os.fsdecode(b"src/caf\xe9.ts"), "a\nb\t.txt", "M", "-n [id]"]
)
def test_any_file_name_is_a_partner(repo, name):
    try:
        (repo.root / os.path.basename(name)).touch()
    except OSError:
        pytest.skip("this file system refuses the name")
    commits(repo, *[[API, name]] * 120)
    advisor = mined(repo).advisor
    assert (alarms(advisor, API), alarms(advisor, name)) == ([name], [API])


def test_mass_reformatting_and_vendoring_tie_nothing_together(repo):
    everything = [API, CLIENT, *(f"vendor/file{number}.c" for number in range(40))]
    commits(repo, *[everything] * 25, *[[API], [CLIENT]] * 10, message="Fix everything")
    advisor = mined(repo).advisor
    assert counts(advisor, API) == counts(advisor, "vendor/file1.c") == {}
    assert alarms(advisor, API) == []
    assert "fixed 10 times" in advisor.fragile[API].reason


def test_a_merge_counts_its_commits_once_and_joins_none_of_them(repo):
    commits(repo, *everyday(10))
    for number in range(6):
        repo.git("checkout", "-q", "-b", f"topic{number}")
        commits(repo, ["left.py"], ["right.py"], [API, CLIENT])
        repo.git("checkout", "-q", "main")
        commits(repo, [DOCS])
        repo.git("merge", "-q", "--no-edit", f"topic{number}")
    advisor = mined(repo).advisor
    assert (counts(advisor, API), counts(advisor, "left.py")) == ({CLIENT: (16, 16)}, {})


def test_sha256_repositories(home):
    repo = Repo.create(home / "sha256", "--object-format=sha256")
    head = commits(repo, *everyday(40), [API, CLIENT])
    assert len(head) == 64
    assert mined(repo).advisor.partners(API)[0].commits[0] == head[:10]


def test_a_submodule_is_no_partner_and_has_its_own_history(repo):
    inner = Repo.create(repo.root / "inner")
    for number in range(12):
        commits(inner, ["x.py", "y.py"])
        repo.commit({API: f"{number}\n"})
    assert counts(mined(repo).advisor, API) == {}
    assert counts(mined(inner).advisor, "x.py") == {"y.py": (12, 12)}


def test_the_users_git_settings_change_nothing(repo):
    commits(repo, *everyday(10))
    for setting in ("log.showRoot=false", "format.pretty=fuller", "log.decorate=full", "diff.renames=copies"):
        repo.git("config", *setting.split("="))
    assert counts(mined(repo).advisor, API) == {CLIENT: (10, 10)}
