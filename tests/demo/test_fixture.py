import json
import subprocess

import pytest

from tests.support.doors import cli
from tests.support.fixture import (
    CHARGE,
    INVOICE,
    LABEL,
    PRICING,
    REFUND,
    REFUNDS,
    TEST_COMMAND,
    apply,
    fixture_repo,
)


@pytest.fixture
def shop(home):
    return fixture_repo(home / "tea shop")


def passes_its_tests(repo):
    return subprocess.run(TEST_COMMAND, cwd=repo.root, capture_output=True).returncode == 0


def test_ids_are_the_same_whatever_the_users_git_settings(shop, home):
    (home / ".gitconfig").write_text("[core]\nautocrlf = true\n[init]\ndefaultBranch = trunk\n")
    other = fixture_repo(home / "other")
    assert other.git("rev-parse", "main") == shop.git("rev-parse", "HEAD")
    assert other.read(PRICING) == shop.read(PRICING)
    assert other.git("status", "--porcelain") == ""


def test_every_commit_changes_something(shop):
    commits = shop.git("rev-list", "HEAD").split()
    assert len(commits) > 30
    assert shop.git("rev-list", "HEAD", "--", ".").split() == commits


def test_the_evidence_reproduces(shop):
    apply(shop, CHARGE)
    done = cli("check", "--verify", "--format", "json", cwd=shop.root, code=2)
    [assessment] = json.loads(done.stdout)["assessments"]
    assert (assessment["tier"], assessment["missingPartners"][:2]) == ("VERIFIED", [INVOICE, REFUNDS])
    for record in assessment["evidence"][:2]:
        printed = subprocess.check_output(record["command"].split(), cwd=shop.root, text=True)
        assert record["output"] in printed


def test_the_partners_are_really_needed(shop):
    assert passes_its_tests(shop)
    for edit in (CHARGE, LABEL):
        apply(shop, edit)
        assert not passes_its_tests(shop)
    apply(shop, REFUND)
    assert passes_its_tests(shop)
    cli("check", cwd=shop.root)


def test_mining_finds_a_pair_that_no_rule_names(shop):
    done = cli("check", "--format", "json", "--paths", "shop/coupons.py", cwd=shop.root)
    assert json.loads(done.stdout)["suggestions"][0]["path"] == "docs/coupons.md"
