"""Against the standard's own examples, corpus and real artifacts."""

import json
import os

import pytest

from cheap_labor.evidence import artifact, keys
from cheap_labor.project.registry import Projects
from tests.support.repos import Repo


@pytest.fixture
def corpus(standard):
    cases = json.loads((standard / "path-identity.json").read_text())["cases"]

    def of_kind(kind):
        found = [case for case in cases if case["kind"] == kind]
        assert found
        return found

    return of_kind


def read(path):
    return artifact.parse(path.read_bytes(), path.name, path.parent)


def test_valid_documents_are_read_whole(standard):
    paths = [*standard.glob("examples/*.json"), *standard.glob("real/*.json")]
    assert paths
    for path in paths:
        found, stored = read(path), json.loads(path.read_text())["generated"]
        assert not found.problems, path
        assert len(found.generated.pairs) == len(stored.get("coChange", []))
        assert list(found.generated.file_index) == list(stored.get("fileIndex", {}))


def test_each_invalid_document_is_reported(standard):
    problems = {path.name: read(path).problems for path in standard.glob("examples/invalid/*.json")}
    assert problems
    assert [name for name, found in problems.items() if not found] == []


def test_stored_keys(corpus):
    for case in corpus("storedKey"):
        assert (keys.fault(case["input"]) is None) == (case["expect"] == "valid"), case["id"]


def test_matching_is_exact(corpus, repo):
    pairs = [(case["storedKey"], case["query"], case["expect"] == "match") for case in corpus("matching")]
    pairs += [(*case["inputs"], False) for case in corpus("identity")]
    for stored, query, is_match in pairs:
        repo.write_artifact({"fragileFiles": [stored]}, fileIndex={stored: {}})
        project = Projects().open(repo.root)
        found, key = project.artifact_file().artifact, project.path_keys.key(query)
        assert (key in found.generated.file_index) == is_match, stored
        assert bool(key and found.rules.fragility(key)) == is_match, stored


def test_host_queries(corpus, home):
    for number, case in enumerate(corpus("hostQuery")):
        given = case["fixture"]
        if "hostPlatform" in given:
            continue
        repo = Repo.create(home / f"repo{number}")
        for entry in (each for each in given["filesystem"] if not each.get("outsideRoot")):
            if entry["type"] == "symlink":
                os.symlink(entry["target"], repo.root / entry["path"])
            else:
                repo.write({entry["path"]: ""})
        repo.git("add", *[name for name in given["trackedEntries"] if os.path.lexists(repo.root / name)])
        if given.get("filesystemCaseSensitive") is False and not (repo.root / ".GIT").exists():
            os.symlink(".git", repo.root / ".GIT")  # how such a file system looks from inside
        key = Projects().open(repo.root).path_keys.key(given["inputPath"].replace("/repo", str(repo.root)))
        assert key == case.get("expectedKey"), case["id"]


def test_discovery_stops_at_the_repositorys_boundary(guarded, home):
    guarded.git("worktree", "add", "-q", str(home / "linked"))
    assert Projects().open(home / "linked/src").root == home / "linked"
    inner = Repo.create(guarded.root / "inner")
    assert Projects().open(inner.root).artifact_file().artifact is None
