import subprocess
import sys
from pathlib import Path

import pytest

from cheap_labor.setup.codex_config import NAME
from tests.support.repos import Repo
from tests.support.setup import contents, put_on_path

SCRIPTS = Path(__file__).parents[2] / "scripts"


def script(name, *args, cwd, code=0):
    done = subprocess.run(
        [SCRIPTS / name, *args], cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def offline_python(home):
    """Makes an environment whose pip only takes note, and whose cheap-labor is the one under test."""
    in_environment = put_on_path(
        "venv-python", f'[ "$3" = pip ] && echo "$*" > ~/pip-got && exit; exec "{sys.executable}" "$@"'
    )
    fill = f'/bin/cp "{in_environment}" "$4/bin/python"; /bin/cp "{home}/bin/cheap-labor" "$4/bin"'
    put_on_path("python3", f'[ "$3" = venv ] || exit 0; mkdir -p "$4/bin"; {fill}')
    for name in ("mkdir", "chmod"):
        (home / "bin" / name).symlink_to(f"/bin/{name}")


@pytest.mark.parametrize("name", ["install", "uninstall"])
@pytest.mark.parametrize(("flag", "code"), [("--help", 0), ("--nonsense", 1)])
def test_help_and_unknown_flags_change_nothing(offline_python, guarded, home, name, flag, code):
    before = contents(home)
    assert "--" in script(name, flag, cwd=guarded.root, code=code)
    assert contents(home) == before


def test_they_install_the_clone_by_its_path_and_take_it_all_out_again(offline_python, guarded, home):
    script("install", "--with-hook", cwd=guarded.root)
    assert (home / "pip-got").read_text().endswith(f" {SCRIPTS.parent.resolve()}\n")
    assert "hooks.Stop" in guarded.read(NAME)
    assert "--yes" in script("uninstall", cwd=home, code=1)
    assert (guarded.root / NAME).exists()
    script("uninstall", "--yes", cwd=home)
    assert not (guarded.root / NAME).exists()
    assert not [path for path in (home / ".local").rglob("*") if "cheap-labor" in path.name]
    assert "there is no" in script("uninstall", "--yes", cwd=home, code=1)


def test_a_command_installed_some_other_way_is_left_alone(offline_python, home):
    theirs = home / ".local/bin/cheap-labor"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("theirs")
    assert "some other way" in script("install", cwd=home, code=1)
    script("uninstall", "--yes", cwd=home, code=1)
    assert theirs.read_text() == "theirs"


def test_a_home_folder_kept_in_git_is_not_taken_for_the_project(offline_python, home):
    Repo.create(home)
    assert "In your project, run" in script("install", cwd=home)
    assert not (home / NAME).exists()


def test_the_extension_alone_needs_no_project(offline_python, home):
    assert "for a project" in script("install", "--with-extension", "--trust", cwd=home, code=1)
    assert "extension: UNAVAILABLE" in script("install", "--with-extension", cwd=home, code=1)
    assert (home / ".local/bin/cheap-labor").exists()
