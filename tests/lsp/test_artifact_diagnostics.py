import pytest

from tests.support.repos import CORE

ARTIFACT = ".agents/workspace.json"
FAULTY = """{
  "manual": {
    "fragileFiles": [
      {"path": "src/core.py", "reason": "src/gone.py"},
      {"reason": "no path"},
      {"reason": "😀", "path": "src/gone.py"},
      "src/*.py"
    ],
    "coChangePatterns": {"src/left.py": ["./src/schema.py"]}
  }
}
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_bad_entries_and_stale_paths_are_marked_where_they_stand(guarded, connect, encoding, newline):
    guarded.write({ARTIFACT: FAULTY.replace("\n", newline).encode(encoding)})
    editor = connect(guarded.root)
    problems = editor.until(lambda: editor.problems(guarded.root / ARTIFACT))
    found = {
        (each["range"]["start"]["line"], each["range"]["start"]["character"]): each["message"]
        for each in problems
    }
    assert found.keys() == {(4, 6), (5, 23), (8, 25), (8, 41)}
    assert "names no path" in found[4, 6]
    assert "src/gone.py matches no file" in found[5, 23]
    assert "src/left.py matches no file" in found[8, 25]
    assert "Respell it" in found[8, 41]


def test_a_stale_path_is_followed_as_files_and_lines_change(guarded, connect):
    def lines():
        return [each["range"]["start"]["line"] for each in editor.problems(guarded.root / ARTIFACT)]

    rules = '{"manual": {"fragileFiles": ["gone.py"]}}'
    guarded.write({ARTIFACT: rules})
    editor = connect(guarded.root)
    editor.until(lambda: lines() == [0])
    guarded.write({ARTIFACT: "\n" + rules})
    editor.until(lambda: lines() == [1])
    guarded.write({"gone.py": ""})
    editor.until(lambda: lines() == [])


def test_a_syntax_error_makes_the_guard_unavailable_until_it_is_mended(guarded, denied):
    good = guarded.read(ARTIFACT)
    guarded.write({ARTIFACT: '{\n  "manual": {},\n}\n'})
    [problem] = denied.until(lambda: denied.problems(guarded.root / ARTIFACT))
    assert problem["severity"] == 1
    assert "syntax error" in problem["message"]
    denied.until_decision("Guard unavailable")
    assert "syntax error" in denied.state["changes"]["message"]
    denied.row("changes", "Not checked")

    guarded.write({ARTIFACT: good})
    denied.until(
        lambda: denied.problems(guarded.root / CORE) and not denied.problems(guarded.root / ARTIFACT)
    )
