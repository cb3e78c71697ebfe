"""A human, two chats and their commands share one folder. Every line that anyone writes is unique."""

import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cheap_labor.timeline import merge
from tests.support.interleaving import SharedFolder
from tests.support.repos import Repo

_numbers = itertools.count()


@settings(max_examples=settings().max_examples // 10)
@given(st.integers(0, 2**32))
def test_no_content_is_lost_and_no_undo_takes_anothers_line(home, author, seed):
    repo = Repo.create(home / f"shared{next(_numbers)}")
    folder = SharedFolder(repo, [author(repo.root, name) for name in ("aaaa", "bbbb")], random.Random(seed))
    for _ in range(40):
        folder.act()
    folder.check_every_state_can_be_had_again()


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("a\nchat\n", "a\n", "a\nchat\nhuman\n", "a\nhuman\n"),
        ("a\nchat", "a", "a\nchat\nhuman", "a\nhuman"),
        ("a\r\nB\r\nc\r\n", "a\r\nb\r\nc\r\n", "A\r\nB\r\nc\r\n", "A\r\nb\r\nc\r\n"),
        ("a\nb\nc\n", "a\nc\n", "a\nc\nd\n", "a\nc\nd\n"),
    ],
)
def test_changes_to_neighbouring_lines_merge(base, ours, theirs, merged):
    assert merge.merge_lines(base.encode(), ours.encode(), theirs.encode()).decode() == merged


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        ("a\nb\n", "a\nx\n", "a\ny\n"),
        ("a\nb\n", "a\nx\n", "a\nb\nx\n"),
        ("a\nb\nc\nd\n", "a\nd\n", "a\nb\ninside\nc\nd\n"),
    ],
)
def test_changes_to_the_same_lines_conflict(base, ours, theirs):
    with pytest.raises(merge.Conflict):
        merge.merge_lines(base.encode(), ours.encode(), theirs.encode())
