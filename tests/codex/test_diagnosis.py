from pathlib import Path

import pytest

from cheap_labor.codex.confinement import Confinement
from cheap_labor.codex.diagnosis import diagnose

ROOT = "/code/shop"
SANDBOX = Confinement((), (ROOT,), (f"{ROOT}/.git",), (f"{ROOT}/.env",), "/tmp/scratch", "loopback", {})


@pytest.mark.parametrize(
    "output",
    [
        "ModuleNotFoundError: No module named 'shop.tax'",
        "FileNotFoundError: [Errno 2] No such file or directory: 'data/rates.csv'",
        'X [ERROR] Could not resolve "./tax"',
        "FAILED test_numberOfSteps - AssertionError",
        "FAILED test_retries_when_connection refused",
        "GET / not found\nGET /media/logo.png not found",
        "AssertionError: expected 200, got HTTP Error 403: Forbidden",
        "PermissionError: permission denied for role 'guest'",
        "PytestCacheWarning: could not create cache path: [Errno 30] Read-only file system\n1 failed",
        "sh: /usr/bin/nothing: not found",
    ],
)
def test_an_ordinary_failure_isnt_blamed_on_the_sandbox(output):
    assert diagnose(output, Path(ROOT), "write", SANDBOX) is None


@pytest.mark.parametrize(
    ("output", "remedy"),
    [
        ("Error: EACCES: permission denied, open '/code/shop/.env'", "--secret .env"),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", "--network"),
        ("OSError('Tunnel connection failed: 403 Forbidden')", "--network"),
        ("curl: (56) CONNECT tunnel failed, response 403", "--network"),
        ("Error: Cannot find module '../shared/index.js'", "--folder"),
        ('error: Read-only file system (os error 30) at path "/code/shop/target"', "access=write"),
        ("mkdir: cannot create directory '/opt/cache': Read-only file system", "--writable"),
    ],
)
def test_a_failure_that_the_sandbox_caused_names_the_remedy(output, remedy):
    assert remedy in diagnose(output, Path(ROOT), "read", SANDBOX).remedy
