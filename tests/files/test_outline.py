import pytest

from cheap_labor.base.errors import UserError
from cheap_labor.files.outline import outline
from cheap_labor.state import SidecarState
from cheap_labor.syntax.parser import LANGUAGES

SCRIPT = "// note\nexport const target = (a) => {\n  return a\n}\n"
BRACED = "// note\nclass target {\n\n}\n"
SAMPLES = {
    "python": "@cached\ndef target(a):\n    a += 1\n    return a\n",
    "javascript": SCRIPT,
    "typescript": SCRIPT,
    "tsx": SCRIPT,
    "go": "package a\nfunc target() {\n\n}\n",
    "rust": "// note\nfn target() {\n\n}\n",
    "java": BRACED,
    "c": "// note\nint target(void) {\n\n}\n",
    "cpp": "// note\nint target() {\n\n}\n",
    "csharp": BRACED,
    "ruby": "# note\ndef target\n  1\nend\n",
    "php": "<?php\nfunction target() {\n\n}\n",
    "kotlin": "// note\nfun target() {\n\n}\n",
    "swift": "// note\nfunc target() {\n\n}\n",
    "scala": BRACED,
    "bash": "# note\ntarget() {\n  ls\n}\n",
    "lua": "-- note\nfunction target()\n  return 1\nend\n",
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_language_gives_a_definition_with_its_lines(repo, language):
    name = "sample" + LANGUAGES[language][0].split()[0]
    repo.write({name: SAMPLES[language]})
    [row] = outline(SidecarState().workdir(repo.root), name).split("\n")[1:]
    assert row.startswith("2-4 ")
    assert "target" in row


def test_another_kind_of_file_says_what_to_do(repo):
    repo.write({"a.txt": "x"})
    with pytest.raises(UserError, match="Read or grep"):
        outline(SidecarState().workdir(repo.root), "a.txt")
