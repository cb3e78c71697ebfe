from hypothesis import given
from hypothesis import strategies as st

from cheap_labor.base.errors import UserError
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
