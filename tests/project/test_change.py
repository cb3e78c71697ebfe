import itertools
import os

from hypothesis import given, settings
from hypothesis import strategies as st

from cheap_labor.project.registry import Projects
from tests.support.repos import Repo

NAMES = ["a", "d/b c", 'é\n"\\', ":(glob)*", "? x", os.fsdecode(b"\xff")]
STEPS = st.tuples(
    st.sampled_from(["one", "two", "delete", "chmod", "commit", "untrack"]), st.sampled_from(NAMES)
)
_numbers = itertools.count()


@settings(max_examples=settings().max_examples // 2)
@given(st.lists(STEPS, max_size=8))
def test_the_change_is_whatever_differs_from_the_base(home, steps):
    repo = Repo.create(home / f"repo{next(_numbers)}")
    base = dict.fromkeys(NAMES[1:], "one")
    repo.commit(base)
    repo.git("checkout", "-qb", "topic")
    project, now = Projects().open(repo.root), dict(base)
    for action, name in steps:
        if action in ("one", "two"):
            repo.write({name: action})
            now[name] = action
        elif action == "commit":
            repo.commit()
        elif action == "untrack":
            repo.git("update-index", "--force-remove", "--", name)
        elif name in now and action == "chmod":
            (repo.root / name).chmod(0o755)
        elif now.pop(name, None):
            (repo.root / name).unlink()
        expected = {name for name in NAMES if now.get(name) != base.get(name)}
        assert project.changed_among(project.baseline(), NAMES)[0] == expected
        assert set(project.change().files) == expected
