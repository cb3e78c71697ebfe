import json

import pytest

from cheap_labor.base.errors import UserError
from cheap_labor.evidence import artifact
from cheap_labor.evidence.manual_edits import keep_pair, mark_fragile
from cheap_labor.history.advice import Observation

NAME = artifact.LOCATION
CITED = Observation("reverted in café", "git show -s --format=%s HEAD", "Revert")


def rules_of(repo):
    read = artifact.parse((repo.root / NAME).read_bytes(), NAME, repo.root)
    assert read.problems == []
    return read.rules


def is_subsequence(old, new):
    remaining = iter(new)
    return all(character in remaining for character in old)


def test_a_new_entry_is_laid_out_like_its_neighbours(repo):
    repo.write(
        {NAME: '{\n\t"manual": {\n\t\t"fragileFiles": [\n\t\t\t{"path": "a",   "score": 1.50}\n\t\t]\n\t}\n}'}
    )
    mark_fragile(repo.root, NAME, "b", "why", [])
    assert repo.read(NAME) == (
        '{\n\t"manual": {\n\t\t"fragileFiles": [\n\t\t\t{"path": "a",   "score": 1.50},\n'
        '\t\t\t{\n\t\t\t\t"path": "b",\n\t\t\t\t"reason": "why"\n\t\t\t}\n\t\t]\n\t}\n}'
    )


@pytest.mark.parametrize("indent", [None, 4])
@pytest.mark.parametrize(
    "document",
    [
        {},
        {"manual": {}, "agents": {"note": 'a "}" , : ['}},
        {"manual": {"fragileFiles": [], "coChangePatterns": []}},
        {"manual": {"fragileFiles": "x", "coChangePatterns": {"files": ["x", "y"]}}},
        {"manual": {"fragileFiles": {"path": "x"}, "coChangePatterns": {"x": ["y"]}}},
        {"manual": {"coChangePatterns": {"a": "y"}}},
        {"manual": {"coChangePatterns": {}}},
    ],
)
def test_every_form_of_manual_takes_an_entry_and_loses_nothing(repo, document, indent):
    before = json.dumps(document, indent=indent)
    repo.write({NAME: before})
    old = rules_of(repo)
    mark_fragile(repo.root, NAME, "a", "why", [CITED])
    keep_pair(repo.root, NAME, "a", "b", [CITED])
    new = rules_of(repo)
    assert new.fragile["a"].evidence == (CITED,)
    assert new.partners("a") == (*old.partners("a"), "b")
    assert new.partners("x") == old.partners("x")
    assert new.fragile.keys() == {"a", *old.fragile}
    assert is_subsequence(before, repo.read(NAME))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_encoding_and_line_ends_stay(repo, encoding):
    repo.write({NAME: '{\r\n  "manual": {"fragileFiles": null}\r\n}\r\n'.encode(encoding)})
    mark_fragile(repo.root, NAME, "a", "naïve", [])
    content = (repo.root / NAME).read_bytes()
    assert content.startswith("{".encode(encoding))
    assert "\n" not in content.decode(encoding).replace("\r\n", "")
    assert rules_of(repo).fragile["a"].reason == "naïve"


def test_the_first_rule_makes_an_artifact_that_follows_the_standard(repo, standard):
    import jsonschema

    mark_fragile(repo.root, None, "a", "why", [CITED])
    keep_pair(repo.root, NAME, "a", "b", [CITED])
    jsonschema.validate(json.loads(repo.read(NAME)), json.loads((standard / "schema.json").read_text()))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"manual": {,}}', "syntax error"),
        ('{"manual": []}', "should be an object"),
        ('{"manual": {"fragileFiles": ["a"]}}', "already"),
    ],
)
def test_a_file_that_cannot_take_the_entry_is_left_alone(repo, content, cause):
    repo.write({NAME: content})
    with pytest.raises(UserError, match=cause):
        mark_fragile(repo.root, NAME, "a", "why", [])
    assert repo.read(NAME) == content


def test_nothing_is_written_through_a_link_that_leaves_the_project(home, repo):
    (home / "elsewhere").mkdir()
    (repo.root / ".agents").symlink_to(home / "elsewhere")
    with pytest.raises(UserError, match="outside the project"):
        mark_fragile(repo.root, None, "a", "why", [])
    assert list((home / "elsewhere").iterdir()) == []
