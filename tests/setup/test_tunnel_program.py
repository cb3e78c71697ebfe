import functools
import hashlib
import platform
import sys
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cheap_labor.base.errors import UserError
from cheap_labor.tunnel import program
from tests.support.setup import KEY, STAND_IN, TUNNEL_ID, in_terminal, put_on_path, set_up_tunnel


@pytest.fixture
def release(home, monkeypatch, openai):
    """The ZIP of a release on a loopback server, laid out as GitHub serves one."""
    site = home / "site"
    archive = site / f"download/v0.0.21/tunnel-client-v0.0.21-{sys.platform}-arm64.zip"
    archive.parent.mkdir(parents=True)
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("tunnel-client", f"#!/bin/sh\n{openai.script_for(STAND_IN)}\n")
        zipped.writestr("cloudflared", "")
    sums = site / "latest/download/SHA256SUMS.txt"
    sums.parent.mkdir(parents=True)
    others = [archive.name.replace("client", "client-runtime"), archive.name.replace("arm64", "amd64")]
    lines = [f"{'0' * 64}  {name}\n" for name in others]
    sums.write_text("".join(lines) + f"{hashlib.sha256(archive.read_bytes()).hexdigest()}  {archive.name}\n")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        monkeypatch.setattr(program, "RELEASES", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(platform, "machine", lambda: "aarch64")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield archive
        server.shutdown()


def test_the_zip_for_this_machine_is_checked_unpacked_and_used(release, no_program):
    no_program("tunnel-client")
    assert program.install() == program.find()
    assert "tunnel polling: Yes" in set_up_tunnel().stdout


def test_a_client_that_is_too_old_is_named_and_the_download_takes_its_place(release, no_program):
    no_program("tunnel-client")
    old = put_on_path("tunnel-client", "echo '0.0.11+abc (git sha: abc)'")
    said = set_up_tunnel(code=1).stderr
    assert f"{old} is version 0.0.11, and 0.0.12 or newer" in said and "--install" in said
    assert program.install() != str(old)
    assert "tunnel polling: Yes" in set_up_tunnel().stdout


def test_a_zip_that_differs_from_its_sum_is_discarded(release):
    release.write_bytes(release.read_bytes() + b"\0")
    with pytest.raises(UserError, match="SHA-256"):
        program.install()
    assert program.find() is None


def test_a_missing_zip_or_build_is_named(release, monkeypatch):
    release.unlink()
    with pytest.raises(UserError, match="404"):
        program.install()
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    with pytest.raises(UserError, match=r"no build for .*riscv64"):
        program.install()


def test_homebrew_is_used_where_it_exists_and_only_after_a_yes(home, no_program, openai):
    no_program("tunnel-client")
    put_on_path("poured", openai.script_for(STAND_IN))
    put_on_path("brew", 'echo "$*" > ~/brewed; /bin/mv ~/bin/poured ~/bin/tunnel-client')
    assert "--install" in set_up_tunnel(code=1).stderr
    assert not (home / "brewed").exists()
    answers = [("from Homebrew", "y"), ("Tunnel id", TUNNEL_ID), ("Runtime key", KEY)]
    in_terminal(["tunnel", "setup", "--no-at-login"], answers)
    assert (home / "brewed").read_text() == "install openai/tools/tunnel-client\n"
