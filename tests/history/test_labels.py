import pytest

from cheap_labor.base import file_kinds
from cheap_labor.history import labels


@pytest.mark.parametrize(
    ("subject", "kind"),
    [
        ("Fix rounding", labels.FIX),
        ("fix(api): handle empty bodies", labels.FIX),
        ("http: fixed a crash", labels.FIX),
        ('Revert "Fix rounding"', labels.REVERT),
        ("tls: revert the new handshake", labels.REVERT),
        ("Fix typo", 0),
        ("docs: fix the example", 0),
        ("Add a prefix and a fixture", 0),
        ("Add a button to revert drafts", 0),
    ],
)
def test_subjects(subject, kind):
    assert labels.commit_kind("Test", subject) == kind


@pytest.mark.parametrize(
    ("author", "is_bot"), [("dependabot[bot]", True), ("Release Bot", True), ("Abbot", False)]
)
def test_authors(author, is_bot):
    assert (labels.commit_kind(author, "Fix it") == labels.BOT) == is_bot


@pytest.mark.parametrize(
    "path", ["Cargo.lock", "a/pnpm-lock.yaml", "go.sum", "vendor/a.go", "a.min.js", "a_pb2.py"]
)
def test_tooling(path):
    assert file_kinds.is_tooling(path)


@pytest.mark.parametrize(
    "path", ["src/lock.py", "src/file_lock.c", "bin/file-lock", "src/deps/graph.py", "vendors.py"]
)
def test_handwritten(path):
    assert not file_kinds.is_tooling(path)
