import json
import os
import shutil

import jsonschema
import pytest

from cheap_labor.base.errors import UserError
from cheap_labor.evidence.artifact import LOCATION, LOCATIONS
from cheap_labor.evidence.write_generated import generate
from cheap_labor.git.gateway import Git
from tests.support.histories import API, CLIENT, DOCS, clone, commits, everyday
from tests.support.repos import Repo

MANUAL = '{"fragileFiles": [ {"path": "src/api.py", "reason": "caf\\u00e9 é}", "score": 0.50} ],\n "n": 1e2}'


@pytest.fixture
def shop(repo):
    commits(repo, *everyday(20))
    commits(repo, *[[API, "yarn.lock"]] * 4, message="Fix totals")
    commits(repo, [API], message="Revert the cache")
    return repo


def written(repo):
    generate(Git(repo.root), write=True)
    return json.loads(repo.read(LOCATION))


def outdated(repo):
    return generate(Git(repo.root), write=False).outdated


def test_its_counts_are_gits_own(shop):
    generated = written(shop)["generated"]
    assert generated["basisRevision"] == shop.git("rev-parse", "HEAD")
    assert list(generated["fileIndex"]) == shop.git("ls-files").split()
    assert {"files": [API, CLIENT], "support": 20, "occurrences": 25} in generated["coChange"]
    for pair in generated["coChange"]:
        first, second = (set(shop.git("rev-list", "HEAD", "--", path).split()) for path in pair["files"])
        assert (pair["support"], pair["occurrences"]) == (len(first & second), len(first | second))
    fragility = {entry["file"]: entry for entry in generated["fragility"]}
    assert [fragility[API][key] for key in ("changeCount", "revertCount", "revertRate")] == [25, 1, 0.04]
    assert fragility[API]["fragilityScore"] > fragility[CLIENT]["fragilityScore"]
    assert (fragility["yarn.lock"]["excluded"], fragility["yarn.lock"]["fragilityScore"]) == (True, 0)


@pytest.mark.parametrize("rounds", [0, 1, 20])
def test_it_meets_the_standards_schema(repo, standard, rounds):
    repo.write({"package.json": '{"dependencies": {"react": "^19.0.0"}}'})
    repo.git("add", "-A")
    if rounds:
        commits(repo, *everyday(rounds), message="Fix it")
    document = written(repo)
    jsonschema.validate(document, json.loads((standard / "schema.json").read_bytes()))
    assert list(document) == ["manual", "generated", "agents", "health"]


def test_every_run_and_every_clone_writes_the_same_bytes(shop, home):
    other = clone(shop, home / "other")
    written(shop)
    first = shop.read(LOCATION)
    written(shop)
    written(other)
    assert shop.read(LOCATION) == other.read(LOCATION) == first


def test_committing_the_artifact_keeps_it_current_and_other_work_does_not(shop):
    assert outdated(shop) and not (shop.root / LOCATION).exists()
    written(shop)
    shop.commit()
    assert outdated(shop) == []
    commits(shop, [API, CLIENT])
    assert {"basisRevision", "coChange"} <= set(outdated(shop))
    assert shop.git("status", "--porcelain") == ""


def test_merging_the_branch_that_generated_it_keeps_it_current(shop):
    shop.git("checkout", "-qb", "topic")
    commits(shop, [API, CLIENT])
    written(shop)
    shop.commit()
    shop.git("checkout", "-q", "main")
    shop.git("merge", "-q", "--no-ff", "-m", "Merge", "topic")
    assert outdated(shop) == []


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n")]
)
def test_manual_stays_as_typed_however_the_file_was_saved(shop, encoding, newline):
    text = (
        f'{{"version": "0.3", "agents": {{"a": 1}},\n"manual" : {MANUAL}, "generated": {{"x-other": [1]}}}}'
    )
    shop.write({LOCATION: text.replace("\n", newline).encode(encoding)})
    document = written(shop)
    assert MANUAL.replace("\n", newline) in shop.read(LOCATION)
    assert (document["agents"], document["generated"]["x-other"]) == ({"a": 1}, [1])
    assert "version" not in document and outdated(shop) == []


def test_rules_at_the_fallback_location_are_carried_over(shop):
    shop.write({LOCATIONS[1]: f'{{"manual": {MANUAL}}}'})
    assert written(shop)["manual"] == json.loads(MANUAL)


@pytest.mark.parametrize("text", ["", '{"manual": {},}', "[]", '{"manual": []}', '{"fragileFiles": ["a"]}'])
def test_a_file_that_it_cannot_keep_is_left_alone(shop, text):
    shop.write({LOCATION: text})
    with pytest.raises(UserError, match=LOCATION):
        written(shop)
    assert shop.read(LOCATION) == text


def test_mined_evidence_survives_a_shallow_clone_and_a_fresh_import(shop, home):
    written(shop)
    shop.commit()
    shallow = clone(shop, home / "shallow", "--depth=30")
    with pytest.raises(UserError, match="--unshallow"):
        written(shallow)
    shutil.rmtree(shallow.root / ".git")
    Repo.create(shallow.root).commit()
    with pytest.raises(UserError, match="full clone"):
        written(shallow)
    assert shallow.read(LOCATION) == shop.read(LOCATION)


def test_a_shallow_clone_claims_no_analysis(shop, home):
    generated = written(clone(shop, home / "shallow", "--depth=30"))["generated"]
    assert API in generated["fileIndex"] and not generated.keys() & {"coChange", "fragility"}


def test_it_never_writes_through_a_link_that_leads_outside(shop, home):
    (home / "elsewhere").mkdir()
    (shop.root / ".agents").symlink_to(home / "elsewhere")
    with pytest.raises(UserError):
        written(shop)
    assert not any((home / "elsewhere").iterdir())


def test_only_real_files_with_valid_keys_are_indexed(shop):
    commits(Repo.create(shop.root / "inner"), ["x.py"])
    shop.commit({"back\\slash.txt": "", "café\n.txt": ""})
    (shop.root / DOCS).unlink()
    outcome = generate(Git(shop.root), write=True)
    assert "café\n.txt" in outcome.generated["fileIndex"]
    assert not outcome.generated["fileIndex"].keys() & {"inner", DOCS, "back\\slash.txt"}
    assert "back\\slash.txt" in outcome.notes[0]


def test_a_name_that_is_not_utf8_is_an_error(shop):
    blob = shop.git("rev-parse", f"HEAD:{API}")
    name = os.fsdecode(b"caf\xe9.txt")
    shop.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{name}")
    shop.git("update-index", "--skip-worktree", name)
    with pytest.raises(UserError, match=r"caf\\xe9.txt is not UTF-8"):
        written(shop)


def test_frameworks_come_from_declared_dependencies(repo):
    manifests = {
        "package.json": '\ufeff{"dependencies": {"react": "^19.0.0", "left-pad": "1"}}',
        "web/package.json": '{"dependencies": {"react": "18"}}',
        "broken/package.json": "{",
        "examples/package.json": '{"dependencies": {"vue": "3"}}',
        "pyproject.toml": "[project]\ndependencies = [\"Django[argon2] >=5.0; os_name == 'posix'\"]\n",
        "requirements.txt": "# flask\r\npytest\r\n".encode("utf-16"),
        "Cargo.toml": '[dependencies]\naxum = { version = "0.8" }\n',
        "go.mod": "require (\n\tgithub.com/labstack/echo/v4 v4.1.0\n\tgorm.io/gorm v1.0.0 // indirect\n)\n",
        "Gemfile": "gem 'rails', '~> 8.0'\n",
    }
    repo.commit(manifests)
    found = [(each["name"], each.get("version")) for each in written(repo)["generated"]["frameworkManifest"]]
    assert found == [
        *[("axum", "0.8"), ("django", ">=5.0"), ("github.com/labstack/echo", "v4.1.0")],
        *[("pytest", None), ("rails", "~> 8.0"), ("react", "^19.0.0")],
    ]
