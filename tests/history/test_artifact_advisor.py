import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheap_labor.evidence import artifact
from cheap_labor.evidence.write_generated import generate
from cheap_labor.git.gateway import Git
from cheap_labor.history.artifact_advisor import RecordedFragility, RecordedPair, recorded_advisor
from cheap_labor.history.export import KEY
from tests.support.histories import API, CLIENT, DOCS, alarms, clone, commits, counts, everyday, mined


def advisor_of(content, root):
    found = artifact.parse(content, "workspace.json", root).generated
    assert found.problems == []
    return recorded_advisor(found.pairs, found.fragility, found.extras, found.file_index, root)


def from_pairs(repo, *pairs, fragility=()):
    repo.write({API: "", CLIENT: "", DOCS: ""})
    return recorded_advisor([RecordedPair(*pair) for pair in pairs], fragility, {}, {}, repo.root)


def test_a_shallow_clone_with_the_artifact_gets_the_full_clones_advice(repo, home):
    commits(repo, *everyday(40))
    commits(repo, *[[API, CLIENT]] * 4, message="Fix totals")
    full = mined(repo).advisor
    generate(Git(repo.root), write=True)
    repo.commit()
    shallow = clone(repo, home / "shallow", "--depth=1")
    recorded = advisor_of((shallow.root / artifact.LOCATION).read_bytes(), shallow.root)

    assert recorded.fragile == full.fragile != {}
    assert recorded.suggest([API])[0] == full.suggest([API])[0]
    for path in full.table.paths:
        assert recorded.partners(path) == full.partners(path)
        ours, theirs = (
            [(x.path, x.probability, x.alarm) for x in each.suggest([path])] for each in (recorded, full)
        )
        assert ours == theirs


def test_pairs_alone_rank_and_alarm(repo):
    advisor = from_pairs(repo, (API, CLIENT, 20, 20, None, None), (API, DOCS, 12, 30, None, None))
    assert [each.path for each in advisor.suggest([API])] == [CLIENT, DOCS]
    assert (alarms(advisor, API), alarms(advisor, CLIENT), alarms(advisor, API, CLIENT)) == (
        [CLIENT],
        [API],
        [],
    )
    assert [each.path for each in advisor.suggest([API], {CLIENT})] == [DOCS]


def test_change_counts_give_pairs_a_direction(repo):
    changes = [RecordedFragility(API, 20, 0, 0, False), RecordedFragility(DOCS, 80, 0, 0, False)]
    advisor = from_pairs(repo, (API, DOCS, 20, 80, None, None), fragility=changes)
    assert (alarms(advisor, API), alarms(advisor, DOCS)) == ([DOCS], [])


def test_a_legacy_rate_is_suggested_without_inventing_counts(repo):
    advisor = from_pairs(repo, (API, CLIENT, None, 40, 0.99, False))
    (suggestion,) = advisor.suggest([API])
    assert (suggestion.alarm, counts(advisor, API)) == ("none", {})
    assert "99%" in suggestion.because and "40" not in suggestion.because


def test_tooling_pairs_and_missing_files_are_passed_over(repo):
    advisor = from_pairs(repo, (API, CLIENT, 20, 20, None, True), (API, "gone.py", 20, 20, None, None))
    assert advisor.suggest([API]) == advisor.partners(API) == []
    assert from_pairs(repo) is None


def test_another_producers_fragility_needs_reverts_to_cite(repo):
    entries = [(API, 40, 5, 0.8, False), (CLIENT, 40, 0, 0.9, False), (DOCS, 40, 9, 0.9, True)]
    flagged = from_pairs(repo, fragility=[RecordedFragility(*each) for each in entries]).fragile
    assert {path: each.reason for path, each in flagged.items()} == {API: "5 reverts in 40 commits"}


@pytest.mark.parametrize(
    ("name", "changed"), [("syncpack", "Cargo.toml"), ("formatjs", "examples/rescripts/package.json")]
)
def test_the_standards_real_artifacts_give_advice(repo, standard, name, changed):
    content = (standard / "real" / f"{name}.workspace.json").read_bytes()
    repo.write({path: "" for pair in json.loads(content)["generated"]["coChange"] for path in pair["files"]})
    (alarm,) = alarms(advisor_of(content, repo.root), changed)
    assert "lock" in alarm


_KEYS = st.sampled_from(
    ["warn", "strict", "reason", "score", "evidence", "claim", "command", "output", "0", "1"]
)
_GAPS = st.lists(st.integers(0, 10**9).map(str), max_size=30).map(" ".join)
_ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | _GAPS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner),
    max_leaves=8,
)


@given(_ANYTHING, _ANYTHING, _ANYTHING, _ANYTHING, _ANYTHING)
def test_malformed_extras_never_spoil_the_rest(repo, calibration, ids, gaps, fragile, entry):
    repo.write({API: "", CLIENT: "", DOCS: ""})
    good = {KEY: {"commitGaps": " ".join(["1"] * 25)}}
    index = {API: good, CLIENT: good, DOCS: {KEY: {"commitGaps": gaps, "fragile": fragile}}, "other": entry}
    extras = {"format": 1, "calibration": calibration, "commitIds": ids}
    advisor = recorded_advisor([], [], extras, index, repo.root)
    assert CLIENT in alarms(advisor, API)
    assert counts(advisor, API)[CLIENT] == (25, 25)
    assert API not in [each.path for each in advisor.suggest([DOCS, API])]
