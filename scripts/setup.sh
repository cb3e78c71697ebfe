# shellcheck shell=sh
# Sourced by the other scripts, from the top of the checkout. Everything is installed into .venv.

assets=sidecar/cheap_labor/assets

fail() {
    echo "$*" >&2
    exit 1
}

# Two scripts in one checkout share .venv and dist/. macOS has no flock(1), so Python takes the lock,
# which lasts until this shell closes descriptor 9.
await_turn() {
    exec 9<scripts
    "${PYTHON:-python3}" -I -S -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)' 2>/dev/null || true
}

make_environment() {
    command -v git >/dev/null || fail "git is not on the PATH. Install git 2.31 or newer."
    if ! .venv/bin/python -c '' 2>/dev/null; then
        usable='import ensurepip, sys; sys.exit(sys.version_info < (3, 11))'
        for python in "${PYTHON:-python3}" python3.15 python3.14 python3.13 python3.12 python3.11 ''; do
            [ -n "$python" ] || fail "Install Python 3.11 or newer, with venv (python3-venv on Debian and Ubuntu)."
            "$python" -c "$usable" 2>/dev/null && break
        done
        "$python" -m venv --clear .venv
    fi
    .venv/bin/python -c 'import pip' 2>/dev/null || .venv/bin/python -m ensurepip >/dev/null
    PATH="$PWD/.venv/bin:$PATH"
}

run_pip() {
    .venv/bin/python -m pip --quiet --disable-pip-version-check "$@"
}

# Changes whenever a new install would come out differently.
install_inputs() {
    {
        pwd
        ls "$assets" extension/node_modules 2>/dev/null || true
        cat pyproject.toml hatch_build.py sidecar/cheap_labor/__init__.py
        find extension -name node_modules -prune -o -type f -exec cat {} +
    } | cksum
}

# usage: install_project [dev]. Building the extension installs its packages too.
install_project() {
    await_turn
    make_environment
    case "$(cat .venv/installed 2>/dev/null)" in
    "$(install_inputs) dev" | "$(install_inputs) ${1:-}") ;;
    *)
        echo "Installing into .venv. The first time takes a minute or two." >&2
        # An older pip writes a command that imports `re`, which makes the hook half as slow again.
        run_pip install 'pip>=25.2'
        run_pip install --editable ".${1:+[$1]}"
        if [ -f "$assets/no-extension.txt" ]; then
            echo "The VS Code extension was not built. $(cat "$assets/no-extension.txt")" >&2
        else
            echo "$(install_inputs) ${1:-}" >.venv/installed
        fi
        ;;
    esac
    # The hook's start-up time depends on this, and Codex may run it where it can't write.
    .venv/bin/python -m compileall -q sidecar/cheap_labor
    exec 9<&-
}
