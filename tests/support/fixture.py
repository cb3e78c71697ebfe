"""The demo project as a real repository. PRICING is fragile, and needs INVOICE and REFUNDS.

CHARGE, LABEL and REFUND are one edit to each. Its tests fail with CHARGE alone, and pass with all three.
"""

import sys

from cheap_labor.demo import fixture
from cheap_labor.demo.delivery import CHARGE, LABEL, REFUND, patch
from cheap_labor.demo.fixture import INVOICE, PRICING, REFUNDS
from tests.support.repos import Repo

__all__ = ["CHARGE", "INVOICE", "LABEL", "PRICING", "REFUND", "REFUNDS", "patch"]

TEST_COMMAND = [sys.executable, "-B", "-m", "unittest"]


def fixture_repo(root):
    fixture.build(root)
    return Repo(root)


def apply(repo, *edits):
    for path, search, replace in edits:
        assert repo.read(path).count(search) == 1
        repo.write({path: repo.read(path).replace(search, replace)})
