"""Fixtures for the tests that run code in Codex's sandbox."""

import functools
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.support.doors import Bridge


@pytest.fixture
def bridge(codex, guarded):
    return Bridge.armed(guarded.root)


@pytest.fixture
def visit(home):
    """A script that asks a server of ours for a page: directly, then through any proxy that is set."""
    (home / "site").mkdir()
    (home / "site/page").write_text("reached")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=home / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        fetch = f"""
import urllib.request
try: print(urllib.request.urlopen('http://127.0.0.1:{server.server_port}/page').read())
except OSError as error: print(error)
"""
        yield f'no_proxy=* python3 -c "{fetch}"; no_proxy= NO_PROXY= python3 -c "{fetch}"'
        server.shutdown()


@pytest.fixture
def broken_sandbox(codex, home):
    """As on a machine that forbids user namespaces: the bubblewrap on the PATH can't start."""
    program = home / "codex-bin/bwrap"
    program.write_text(
        "#!/bin/sh\n"
        'case "$1" in --help) echo "--argv0 --perms --as-pid-1 --ro-bind-fd"; exit;; esac\n'
        "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n"
    )
    program.chmod(0o755)
