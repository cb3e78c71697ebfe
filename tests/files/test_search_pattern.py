import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheap_labor.base.errors import UserError
from cheap_labor.files import pattern_literals
from cheap_labor.files.search_pattern import compile_with_literals

PARTS = [
    "a",
    "b",
    "ab",
    "A",
    "|",
    "(",
    ")",
    "(?:",
    "(?i)",
    "(?i:",
    "(?!",
    "(?=",
    "*",
    "?",
    "{2}",
    "[ab]",
    ".",
    "$",
]


@given(st.lists(st.sampled_from(PARTS), max_size=7).map("".join), st.text("abAB", max_size=6))
def test_the_literals_never_rule_out_a_line_that_matches(source, line):
    try:
        pattern, literals = compile_with_literals(source, ignore_case=False)
    except UserError:
        return
    assert not (pattern.search(line) and literals) or any(literal in line for literal in literals)


def test_the_longest_needed_text_is_found():
    assert compile_with_literals(r"def (parse|render)_\w+", ignore_case=False)[1] == ["parse", "render"]


@pytest.mark.parametrize("parser", [None, SimpleNamespace(), SimpleNamespace(parse=lambda source: [])])
def test_without_the_parser_we_know_there_are_no_literals(monkeypatch, parser):
    monkeypatch.setitem(sys.modules, "re._parser", parser)
    probe = pattern_literals._is_parser_as_expected
    monkeypatch.setattr(pattern_literals, probe.__name__, probe.__wrapped__)
    pattern, literals = compile_with_literals("needle", ignore_case=False)
    assert literals == [] and pattern.search("a needle")
