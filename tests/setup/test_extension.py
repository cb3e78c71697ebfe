import shlex

import pytest

from cheap_labor import __version__
from cheap_labor.setup import doctor, extension, install, uninstall
from cheap_labor.setup.codex_config import NAME
from tests.support import editor
from tests.support.doors import cli
from tests.support.repos import Repo
from tests.support.setup import put_on_path


@pytest.fixture
def assets(home, monkeypatch):
    monkeypatch.setattr(extension, "ASSETS", home / "assets")
    extension.ASSETS.mkdir()
    return extension.ASSETS


def recording(name):
    return put_on_path(name, f'echo "{name} $*" >> ~/calls; echo {extension.ID}@1')


def install_with_extension(repo):
    findings = install.install(repo.root, hooks=False, with_extension=True, may_trust=lambda _: False)
    return {finding.name: finding for finding in findings}["extension"]


def test_the_extension_goes_in_and_out_only_when_asked(guarded, home, assets):
    recording("code")
    cli("install", "--with-hook", cwd=guarded.root)
    cli("uninstall", "--all", "--yes", cwd=guarded.root)
    assert not (home / "calls").exists()
    (assets / "cheap-labor.vsix").touch()
    assert install_with_extension(guarded).status == "ok"
    cli("uninstall", "--with-extension", cwd=guarded.root)
    assert (home / "calls").read_text().splitlines() == [
        f"code --install-extension {assets}/cheap-labor.vsix --force",
        "code --list-extensions --show-versions",
        f"code --uninstall-extension {extension.ID}",
    ]


@pytest.mark.parametrize("is_repository", [False, True])
def test_the_extension_alone_needs_no_project(home, assets, is_repository):
    if is_repository:
        Repo.create(home)
    assert "UNAVAILABLE" in cli("install", "--with-extension", cwd=home, code=1).stdout
    recording("code")
    (assets / "cheap-labor.vsix").touch()
    cli("install", "--full", cwd=home, code=1)
    assert not (home / "calls").exists()
    assert install_with_extension(Repo(home)).status == "ok"
    assert not (home / NAME).exists() and "Allowed: nothing" in cli("status").stdout


def test_no_other_editor_is_used_unless_it_is_named(guarded, home, assets, monkeypatch):
    recording("cursor")
    said = cli("install", "--full", cwd=guarded.root).stdout
    assert "UNAVAILABLE" in said and "hooks.Stop" in guarded.read(NAME)
    (assets / "cheap-labor.vsix").touch()
    assert extension.CLI_VARIABLE in install_with_extension(guarded).fix
    assert not (home / "calls").exists()
    monkeypatch.setenv(extension.CLI_VARIABLE, "cursor")
    assert install_with_extension(guarded).status == "ok"
    assert (home / "calls").read_text().startswith("cursor --install-extension")


def test_a_build_without_the_extension_says_why(guarded, assets):
    recording("code")
    (assets / "no-extension.txt").write_text("Node was missing.\n")
    finding = install_with_extension(guarded)
    assert "UNAVAILABLE" in finding.detail and "Node was missing." in finding.fix


def test_an_editor_that_fails_is_quoted(guarded, assets):
    put_on_path("code", "echo not compatible >&2; exit 1")
    (assets / "cheap-labor.vsix").touch()
    finding = install_with_extension(guarded)
    assert finding.status == "fail" and "not compatible" in finding.detail


@pytest.mark.editor
def test_real_vs_code_takes_it_and_gives_it_up(guarded, home, assets, monkeypatch):
    editor.require_editor()
    editor.build_vsix(assets / "cheap-labor.vsix")
    monkeypatch.setenv("EXTENSIONS_GALLERY", "{}")
    command = [
        str(editor.PREFIX / "bin/node"),
        str(editor.ENTRY),
        "--disable-telemetry",
        "--disable-update-check",
    ]
    put_on_path("code", f'exec {shlex.join(command)} "$@"')
    assert install_with_extension(guarded).status == "ok"
    assert [each.detail for each in doctor.examine(home) if each.name == "extension"] == [
        f"Version {__version__}."
    ]
    assert uninstall.from_editor().detail == "Removed."
    assert extension.installed_version() is None
