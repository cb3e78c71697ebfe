"""What the set-up tests share: programs on the PATH, a terminal, and the stand-in tunnel."""

import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

from cheap_labor.demo import fake_model
from tests.support.codex import envelope, update
from tests.support.doors import cli
from tests.support.repos import CORE

TUNNEL_ID = "tunnel_" + "0123456789abcdef" * 2
KEY = "sk-" + "made-up-runtime-key"
STAND_IN = [sys.executable, Path(__file__).with_name("tunnel_client.py")]
REAL_CLIENT = shutil.which("tunnel-client")


def put_on_path(name, script):
    path = Path.home() / "bin" / name
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def set_up_tunnel(*flags, key=KEY, code=0, **variables):
    given = {"TUNNEL_ID": TUNNEL_ID, "CONTROL_PLANE_API_KEY": key, **variables}
    return cli("tunnel", "setup", *flags, env={**os.environ, **given}, code=code)


def checks(*verb, cwd=None, code=None):
    """The findings of `doctor` or `tunnel status`, by name."""
    return {
        each["name"]: each for each in json.loads(cli(*verb, "--json", cwd=cwd, code=code).stdout)["checks"]
    }


def try_incomplete_patch(codex, repo):
    """Whether plain Codex "applied" or was "denied" a patch that lacks its partners."""
    incomplete = envelope(update(CORE, "rate = 1", "rate = 2"))
    codex.model.script(fake_model.patch(incomplete), fake_model.say("done"))
    assert codex.exec(repo.root).returncode == 0
    return "denied" if repo.read(CORE) == "rate = 1\n" else "applied"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def in_terminal(args, answers, cwd=None):
    """Runs `cheap-labor` in a terminal, typing each answer once its cue shows. Returns the screen."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(["cheap-labor", *args], cwd=cwd, start_new_session=True, **streams)
    os.close(theirs)
    screen, answered, waiting = b"", 0, list(answers)
    with open(ours, "r+b", buffering=0) as terminal:
        while chunk := _read(terminal):
            screen += chunk
            if waiting and waiting[0][0].encode() in screen[answered:] and screen.endswith(b": "):
                terminal.write(waiting.pop(0)[1].encode() + b"\n")
                answered = len(screen)
    assert process.wait() == 0 and not waiting, screen.decode()
    return screen.decode()


def _read(terminal):
    try:
        return terminal.read(4096)
    except OSError:  # how Linux says that the other side has closed
        return b""
