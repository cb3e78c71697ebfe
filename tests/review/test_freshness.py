import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheap_labor.review import reviewer
from tests.support.repos import CORE, FORMAT, SCHEMA
from tests.support.reviewer import finding, is_current, verdict


@pytest.fixture
def receipt(guarded, project, provider):
    guarded.touch_up(CORE, SCHEMA)
    provider.reply = verdict("PASS", finding(CORE), finding(SCHEMA), finding(FORMAT))
    return reviewer.send(reviewer.prepare(project, provider.env))


def fresh_findings(review):
    return [each.path for each in review.findings if not review.is_stale(each)]


def test_rewriting_one_file_leaves_the_other_findings(guarded, receipt, newest):
    assert (newest().headline, newest().receipt.reviewer) == ("PASS", "OpenAI (gpt-6.2-sol)")
    reviewed = guarded.read(CORE)
    guarded.write({CORE: reviewed.replace("1", "2")})
    assert newest().headline == "PASS, stale: 1 file changed since"
    assert fresh_findings(newest()) == [SCHEMA, FORMAT]
    guarded.write({CORE: reviewed})
    guarded.commit()
    assert is_current(newest())


def test_a_finding_outside_the_diff_goes_stale_too(guarded, receipt, newest):
    (guarded.root / FORMAT).unlink()
    assert fresh_findings(newest()) == [CORE, SCHEMA]


def test_a_later_file_is_not_covered(guarded, receipt, newest):
    guarded.write({"later.py": ""})
    assert not is_current(newest())
    assert newest().headline == "PASS, partial: 1 changed file not reviewed"


def changed(**fields):
    return lambda path: path.write_text(json.dumps(json.loads(path.read_text()) | fields))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("verdict.json", lambda path: path.write_text("{")),
        ("verdict.json", lambda path: path.write_text("[" * 100_000)),
        ("verdict.json", lambda path: path.write_bytes(b"\xff\xfe\xfd")),
        ("verdict.json", lambda path: path.unlink() or os.mkfifo(path)),
        ("verdict.json", lambda path: path.unlink() or path.symlink_to(os.path.expanduser("~/.gitconfig"))),
        ("verdict.json", changed(verdict="SAFE")),
        ("verdict.json", changed(findings=["text"])),
        ("verdict.json", changed(findings=[finding(CORE)] * 5000)),
        ("verdict.json", changed(findings=[finding("../outside")])),
        ("verdict.json", changed(citedFiles={"../../.gitconfig": None})),
        ("verdict.json", changed(citedFiles={"a\0b": None})),
        ("verdict.json", changed(citedFiles={"\ud800": None})),
        ("receipt.json", changed(files=None)),
        ("receipt.json", changed(version=2)),
        ("receipt.json", lambda path: path.unlink()),
    ],
)
def test_a_damaged_receipt_is_passed_over(receipt, newest, name, damage):
    older = shutil.copytree(receipt.folder, receipt.folder.with_name("2001-01-01T00-00-00.000Z"))
    damage(receipt.folder / name)
    assert newest().receipt.folder == older


def test_a_receipt_from_the_future_hides_nothing(receipt, newest):
    for name in ("2999-01-01T00-00-00.000Z", "notes"):
        shutil.copytree(receipt.folder, receipt.folder.with_name(name))
    assert newest().receipt.folder == receipt.folder


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from([CORE, "PASS", "error"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["path", "line", CORE]), inner)
    ),
    max_leaves=5,
)


@given(st.sampled_from(["verdict.json", "receipt.json"]), st.data())
def test_a_receipt_with_any_field_replaced_is_read_or_passed_over(receipt, newest, name, data):
    older = shutil.copytree(
        receipt.folder, receipt.folder.with_name("2001-01-01T00-00-00.000Z"), dirs_exist_ok=True
    )
    path = receipt.folder / name
    stored = path.read_text()
    changed(**{data.draw(st.sampled_from(sorted(json.loads(stored)))): data.draw(JSON)})(path)
    review = newest()
    path.write_text(stored)
    assert review.receipt.folder in (receipt.folder, older)
    assert review.headline.startswith("PASS")
