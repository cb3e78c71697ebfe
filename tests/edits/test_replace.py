import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheap_labor.base.errors import UserError
from cheap_labor.edits.replace import Replacement
from cheap_labor.edits.replace import replace as replace_within
from cheap_labor.files import text


def replace(content, search, replacement, every=False, path="a.ini"):
    return replace_within(content, path, Replacement(search, replacement, every), 10_000)


@pytest.mark.parametrize(
    ("content", "search", "replacement", "expected"),
    [
        (b"a = 1", "1", r"$& \1 r'^a$'", rb"a = $& \1 r'^a$'"),
        (b"a\r\nb\r\nc", "a\nb", "a\nnew\nb", b"a\r\nnew\r\nb\r\nc"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\nb\r\nc\nd", "a\nb\nc\nd", "A\nb\nc\nD", b"A\nb\r\nc\nD"),
        (b"a\nb\n", "a\r\nb", "a\r\nc", b"a\nc\n"),
        (b"1 caf\xe9 1\n\xff", "1 café 1", "2 café 2", b"2 caf\xe9 2\n\xff"),
        (b"caf\xe9", "café", "café noir", b"caf\xe9 noir"),
        (b"a\rb\rc", "a\nb", "a\nnew\nb", b"a\rnew\rb\rc"),
        ("\ufeffa\r\nb".encode("utf-16-le"), "a\nb", "é\n\nb", "\ufeffé\r\n\r\nb".encode("utf-16-le")),
        ("\ufeffa\nb".encode("utf-16-be"), "b", "😀", "\ufeffa\n😀".encode("utf-16-be")),
        (b"caf\xc3\xa9", "café", "café thé", "café thé".encode()),
        (b"\xef\xbb\xbfone\n", "one", "two", b"\xef\xbb\xbftwo\n"),
        (
            b"password=hunter2\nport=1\n",
            "password=[REDACTED]\nport=1",
            "# db\npassword=[REDACTED]\nport=2",
            b"# db\npassword=hunter2\nport=2\n",
        ),
        (
            b"A_SECRET=aaa\nB_SECRET=bbb\n",
            "A_SECRET=[REDACTED]\nB_SECRET=[REDACTED]",
            "B_SECRET=[REDACTED]",
            b"B_SECRET=bbb\n",
        ),
        (b"password=hunter2\n", "[REDACTED]", "${PASSWORD}", b"password=${PASSWORD}\n"),
    ],
)
def test_the_edit_lands_and_every_other_byte_stays(content, search, replacement, expected):
    assert replace(content, search, replacement) == expected


@pytest.mark.parametrize(
    ("search", "replacement", "cause"),
    [
        ("port=1", "port=[REDACTED]", "would write"),
        ("A_SECRET=[REDACTED]", "name=[REDACTED]", "would write"),
        (
            "A_SECRET=[REDACTED]\nB_SECRET=[REDACTED]",
            "B_SECRET=[REDACTED]\nA_SECRET=[REDACTED]",
            "would write",
        ),
        ("A_SECRET", "NAME", "unmask"),
        ("A_SECRET=[RED", "x", "is not in"),
    ],
)
def test_a_mask_is_never_written_moved_or_lifted(search, replacement, cause):
    with pytest.raises(UserError, match=cause):
        replace(b"A_SECRET=aaa\nB_SECRET=bbb\nport=1\n", search, replacement)


def test_overlapping_matches_are_ambiguous_and_growth_is_bounded():
    with pytest.raises(UserError, match="2 times"):
        replace(b"aaa", "aa", "b")
    assert replace(b"aaaaa", "aa", "b", every=True) == b"bba"
    with pytest.raises(UserError, match="limit"):
        replace(b"a" * 200, "a", "b" * 200, every=True)


BYTES = st.lists(
    st.sampled_from([b"a", b" ", b"\n", b"\r\n", b"\xe9", b"\xc3\xa9", b"\npassword=x1y\n"])
).map(b"".join)


@given(BYTES, BYTES, BYTES, st.text("xyz$\\\n"))
def test_any_edit_leaves_the_other_bytes_alone(before, middle, after, inserted):
    content = before + b"<" + middle + b">" + after
    search = text.shown(b"<" + middle + b">", "a.ini")
    result = replace(content, search, f"{inserted}{{{search[1:-1]}}}")
    assert result.startswith(before)
    assert result.endswith(b"}" + after)
    assert text.shown(result, "a.ini") == text.shown(
        before + inserted.encode() + b"{" + middle + b"}" + after, "a.ini"
    )
    assert result.count(b"password=x1y") == content.count(b"password=x1y")
    assert replace(content, search, f"{{{search[1:-1]}}}") == before + b"{" + middle + b"}" + after
