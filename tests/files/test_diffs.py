import itertools
import subprocess

from hypothesis import given
from hypothesis import strategies as st

from cheap_labor.files import diffs

TEXTS = st.lists(
    st.sampled_from(["a", "b", "", "@@ -1 +1 @@", "--- a/x", "\\ x", "é", "\x0c"]), max_size=30
).map(lambda lines: "".join(f"{line}\n" for line in lines).encode())
_numbers = itertools.count()


@given(TEXTS, TEXTS)
def test_git_applies_our_diff_to_get_the_new_text(home, before, after):
    file = home / f"file{next(_numbers)}"
    file.write_bytes(before)
    if before != after:
        diff = diffs.between(file.name, before, after).encode()
        subprocess.run(["git", "apply", "--whitespace=nowarn"], cwd=home, input=diff, check=True)
    assert file.read_bytes() == after
