"""Fixtures for the tests that run code in Codex's sandbox."""

import functools
import os
import socket
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from cheap_labor.base import environment
from cheap_labor.process.execution import Command
from cheap_labor.sandbox import enclosure, sandbox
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


@pytest.fixture
def sh(codex, guarded):
    """Runs a script in the sandbox, and returns all that it printed."""
    boxes = {}

    def run(script, access="read", root=guarded.root, online=False):
        box = boxes.setdefault(root, sandbox.Sandbox(root))
        command = Command(["sh", "-c", f"exec 2>&1; {script}"], root, 120)
        execution = box.start(command, access, box.prepare(online=online))
        execution.finish()
        return "".join(execution.output.drain())

    yield run
    for box in boxes.values():
        box.close()


@pytest.fixture
def no_namespace(monkeypatch):
    """As on Ubuntu, where only bubblewrap may make one. For sandboxes in the test's own process."""

    def refuse():
        raise PermissionError

    monkeypatch.setattr(enclosure, "Namespace", refuse)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def serve(bridge, port=None, bind="0.0.0.0", **options):
    """Serves the project's files from a background process."""
    args = ["-m", "http.server", "--bind", bind, str(port or free_port())]
    return bridge.run_command(command="python3", args=args, background=True, **options)


def put(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def on_path(monkeypatch, folder):
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    environment.remember(os.environ)
