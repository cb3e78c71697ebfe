import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheap_labor.evidence import artifact
from cheap_labor.evidence.artifact import UnreadableArtifact
from cheap_labor.project.registry import Projects


def parse(document, root=Path("/nowhere")):
    content = document if isinstance(document, bytes) else json.dumps(document).encode()
    return artifact.parse(content, "workspace.json", root)


def rules(**manual):
    return parse({"manual": manual}).rules


def test_every_form_of_a_fragile_file():
    found = rules(
        fragileFiles=[
            "plain.py",
            {
                "file": "old.py",
                "description": "why",
                "fragility": 0.5,
                "evidence": ["a claim"],
                "tier": "VERIFIED",
            },
            {
                "path": "new.py",
                "reason": "first",
                "evidence": [{"claim": "c", "command": "git log", "output": "o"}],
            },
            {"path": "new.py", "reason": "second"},
        ]
    )
    assert found.fragility("plain.py").evidence == ()
    assert (found.fragility("old.py").reason, found.fragility("old.py").score) == ("why", 0.5)
    assert (found.fragility("new.py").reason, found.fragility("new.py").evidence[0].output) == ("first", "o")


@pytest.mark.parametrize("patterns", [[["a", "b", "c"]], [{"files": ["a", "b", "c"], "strength": 0.1}]])
def test_a_group_joins_all_its_files(patterns):
    assert rules(coChangePatterns=patterns).partners("b") == ("a", "c")


def test_the_map_form_joins_each_file_to_its_hub_only():
    found = rules(coChangePatterns={"hub": ["x", "y"]})
    assert (found.partners("hub"), found.partners("x")) == (("x", "y"), ("hub",))


@pytest.mark.parametrize(
    ("rule", "matches", "misses"),
    [
        ("src/pay", "src/pay/a/b.ts", "src/payroll.ts"),
        ("src/pay/", "src/pay/a.ts", "lib/src/pay/a.ts"),
        ("src/*.ts", "src/a.ts", "src/a.tsx"),
        ("src/**/*.{sql,csv}", "src/a.csv", "a.sql"),
        ("*.sql", "db/a.sql", "a.sqlite"),
        ("app/[id].tsx", "app/[id].tsx", "app/i.tsx"),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", "app/x/page.tsx"),
        ("v[12].py", "v1.py", "v3.py"),
    ],
)
def test_folders_globs_and_bracketed_names(repo, rule, matches, misses):
    repo.write({"app/[id].tsx": ""})
    found = parse({"manual": {"fragileFiles": [rule]}}, repo.root)
    assert found.rules.fragility(matches)
    assert not found.rules.fragility(misses)
    assert not found.problems


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_any_way_of_saving_gives_the_same_rules(encoding):
    text = json.dumps({"manual": {"fragileFiles": ["café.ts"]}}, indent=2, ensure_ascii=False)
    assert list(parse(text.replace("\n", "\r\n").encode(encoding)).rules.fragile) == ["café.ts"]


@pytest.mark.parametrize("typed", ["./src/a.ts", "src\\a.ts", " src/a.ts ", "src//a.ts"])
def test_manual_paths_are_respelled_with_a_hint_and_generated_keys_are_not(typed):
    found = parse({"manual": {"fragileFiles": [typed]}, "generated": {"fileIndex": {typed: {}}}})
    assert found.rules.fragility("src/a.ts")
    assert "Respell" in str(found.problems[0])
    assert "src/a.ts" not in found.generated.file_index


def test_a_bad_entry_is_reported_and_the_rest_applies():
    found = parse(
        {
            "manual": {
                "fragileFiles": [3, "a", {"path": "../b"}],
                "coChangePatterns": [["a"], ["a", "c"]],
                "fragilefiles": [],
            }
        }
    )
    assert (list(found.rules.fragile), found.rules.partners("a")) == (["a"], ("c",))
    places = [str(problem).partition(":")[0] for problem in found.problems]
    assert places == [
        "manual.fragilefiles",
        "manual.fragileFiles[0]",
        "manual.fragileFiles[2]",
        "manual.coChangePatterns[0]",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"manual": {},\n}', "line 2.*comma"),
        (b'{\n// why\n"manual": {}}', "line 2.*comments"),
        (b'{"manual": {"fragileFiles": ["src\\a.ts"]}}', "backslash"),
        (b"{\n<<<<<<< HEAD\n}", "merge conflict"),
        (b'{"manual":\n"caf\xe9"}', "UTF-8 at line 2"),
        (b'{"manual": {"fragileFiles": ["a"], "fragileFiles": ["b"]}}', "twice"),
        (b"", "empty"),
        (b"[]", "JSON object"),
        (b"[" * 100_000, "can't be parsed"),
        (b'{"version": "0.3", "generated": {"specVersion": "0.4"}}', "differs"),
    ],
    ids=range(10),
)
def test_an_unreadable_file_names_its_cause(content, cause):
    with pytest.raises(UnreadableArtifact, match=cause):
        parse(content)


def test_the_older_forms_of_the_generated_section():
    found = parse(
        {
            "schemaVersion": 2,
            "generated": {"fileIndex": ["a", {"path": "b"}], "frameworkManifest": [{"framework": "x"}]},
        }
    )
    assert (list(found.generated.file_index), found.generated.frameworks, found.version) == (
        ["a", "b"],
        {"x": True},
        "2",
    )


def test_only_the_standards_locations_are_read_and_another_is_pointed_out(repo):
    content = json.dumps({"manual": {"fragileFiles": ["a"]}})
    repo.write({"workspace.json": content})
    evidence = Projects().open(repo.root).evidence(wait=True)
    assert not evidence.rules.fragile
    assert "Move it to .agents/workspace.json" in evidence.notes[0]
    assert Projects().open(repo.root, {"WORKSPACE_JSON_PATH": "workspace.json"}).evidence().rules.fragile
    repo.write({".agents/agents.workspace.json": content})
    assert Projects().open(repo.root.parent, {"WORKSPACE_JSON_ROOT": str(repo.root)}).evidence().rules.fragile


NAMES = "path file files evidence claim score support rate occurrences changeCount revertCount name"
VALUES = st.recursive(
    st.one_of(
        st.none(),
        st.booleans(),
        st.integers(),
        st.floats(),
        st.sampled_from(["a", "./b", "", "*[", "[z-a]", "\0", "\ud800"]),
    ),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES.split()), inner, max_size=4)
    ),
    max_leaves=10,
)


@given(
    st.dictionaries(st.sampled_from(["fragileFiles", "coChangePatterns"]), VALUES),
    st.dictionaries(
        st.sampled_from(["fileIndex", "coChange", "fragility", "frameworkManifest", "specVersion"]), VALUES
    ),
)
def test_no_entry_of_any_shape_spoils_a_good_one(manual, generated):
    entries = manual.get("fragileFiles")
    manual["fragileFiles"] = ["good.py", *(entries if isinstance(entries, list) else [entries])]
    found = parse({"manual": manual, "generated": generated})
    assert found.rules.fragility("good.py")
    assert all(str(problem) for problem in found.problems)
