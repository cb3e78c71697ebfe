"""Taking out what we put in: from one repository, or from the machine."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cheap_labor.base import bridge_folder, places, storage
from cheap_labor.base.errors import UserError, explain
from cheap_labor.base.wording import listed
from cheap_labor.codex import grants as sandbox_grants
from cheap_labor.consent import grants, tokens
from cheap_labor.launch import control
from cheap_labor.setup import extension, installed
from cheap_labor.setup.codex_config import NAME, CodexConfig
from cheap_labor.setup.findings import Finding
from cheap_labor.setup.install import Consent
from cheap_labor.setup.tunnel import profile, service

# CHEAP_LABOR_HOME may name a folder that holds the user's own things too, so ours go by name.
_STATE = (
    *(
        "projects/" + "[0-9a-f]" * 16,
        "jobs/" + "[0-9a-f]" * 8 + ".json",
        "no-repository.git",
        "shown-" + "?" * 8,
    ),
    *("bin/cheap-labor", "bin/tunnel-client", "program", "settings.toml", "sidecar.log", "sidecar.log.1"),
)
_SOCKETS = ("sidecar.lock", "sidecar.sock", "bridge.sock", "tunnel.lock", "tunnel.sock", "tunnel-health.sock")


def from_repository(root: Path) -> Iterator[Finding]:
    try:
        yield from _unregister(root)
    except (UserError, OSError) as error:
        yield Finding("config", "fail", explain(error))
    if installed.made_grant(root):
        if root in grants.allowed_folders():
            _withdraw_grant(root)
            yield Finding("folder", "ok", f"Withdrew ChatGPT's access to {root}.")
        installed.note(root, made_grant=False)
    if allowed := grants.covering(root):
        detail = f"ChatGPT can still open it, as you allowed {allowed}."
        yield Finding("folder", "warn", detail, "`cheap-labor revoke` ends that.")


def from_editor() -> Finding:
    try:
        extension.editor_cli()
    except UserError as error:
        return Finding("extension", "warn", "UNAVAILABLE, so it was not removed.", str(error))
    try:
        return Finding("extension", "ok", "Removed." if extension.uninstall() else "It wasn't installed.")
    except UserError as error:
        return Finding("extension", "fail", str(error), "Remove it in the Extensions view.")


def known_projects() -> list[Path]:
    """Where `install` ran or a chat was opened, and what lies just below an allowed folder."""
    allowed = grants.allowed_folders()
    below = [
        found.parent
        for folder in allowed
        for pattern in ("[!.]*/", "[!.]*/[!.]*/")
        for found in folder.glob(pattern + bridge_folder.NAME)
        if found.parent.resolve() == found.parent
    ]
    return sorted(filter(Path.is_dir, {*installed.roots(), *tokens.folders(), *allowed, *below}))


def from_machine(projects: list[Path], agreed: Consent) -> Iterator[Finding]:
    """Asks about each thing. The state goes last, as it is what remembers the projects."""
    for root in projects:
        try:
            yield from _from_project(root, agreed)
        except (UserError, OSError) as error:
            yield Finding("project", "fail", f"{root}: {explain(error)}")
    if profile.is_ours():
        if agreed("Stop the tunnel, and delete its profile and log?"):
            service.stop()
            _delete(profile.file(), *profile.logs())
            yield Finding("tunnel", "ok", "Stopped, and its profile and log deleted.")
        else:
            yield _kept("tunnel", profile.file())
    # Beside another program's profile, the key is that program's.
    if profile.key_file().exists() and (profile.is_ours() or not profile.file().exists()):
        if agreed(f"Delete the runtime key, {profile.key_file()}?"):
            _delete(profile.key_file())
            yield Finding("key", "ok", "Deleted.")
        else:
            yield _kept("key", profile.key_file())
    if (state := storage.state_path()).exists():
        if agreed(f"Delete every checkpoint, backup, grant and setting, in {state}?"):
            yield _delete_state(state)
        else:
            yield _kept("state", state)


def left_to_the_user(user_config: Path) -> list[str]:
    return [
        f"the cheap-labor app in ChatGPT: {profile.APPS_PAGE}",
        f"the tunnel: {profile.TUNNELS_PAGE}",
        f"its runtime key: {profile.KEYS_PAGE}",
        f"Codex's record of the projects and hooks that you trusted: {user_config}",
    ]


def _withdraw_grant(root: Path) -> None:
    """A revocation reaches the folders below too, but the user allowed those."""
    theirs = [folder for folder in grants.allowed_folders() if root in folder.parents]
    if control.call_if_running("revoke", folder=str(root)) is None:
        grants.revoke(root)
        tokens.revoke(root)
        sandbox_grants.clear(root)
    for folder in theirs:
        grants.allow(folder)


def _from_project(root: Path, agreed: Consent) -> Iterator[Finding]:
    if CodexConfig(root).has_ours:
        if agreed(f"Remove our MCP server and hooks from {root / NAME}?"):
            yield from _unregister(root)
        else:
            yield _kept("config", root / NAME)
    if os.path.lexists(folder := root / bridge_folder.NAME):
        if agreed(f"Delete the plans, job output and reviews in {folder}?"):
            _delete(folder)
            yield Finding("plans", "ok", f"Deleted {folder}.")
        else:
            yield _kept("plans", folder)


def _unregister(root: Path) -> Iterator[Finding]:
    config = CodexConfig(root)
    if not config.has_ours:
        yield Finding("config", "ok", f"{root / NAME} holds nothing that we wrote.")
        return
    removal = config.remove()
    yield Finding("config", "ok", f"Removed our tables from {root / NAME}.")
    if removal.commented_out:
        names = listed([each.partition("=")[0].strip() for each in removal.commented_out])
        yield Finding("config", "warn", f"Your own lines in our tables stay there as comments: {names}.")
    if removal.moved_hooks:
        detail = "Your own hooks moved up, and Codex trusts a hook by its position."
        yield Finding("trust", "warn", detail, "Type /hooks in Codex to trust them again.")


def _delete_state(state: Path) -> Finding:
    service.stop()
    control.call_if_running("stop")
    sockets = Path(places.socket_folder())
    documents = [path for path in state.glob("*.json") if storage.is_document(path)]
    _delete(*(found for path in documents for found in state.glob(f"{path.name}*")))
    _delete(
        *(path for pattern in _STATE for path in state.glob(pattern)), *(sockets / name for name in _SOCKETS)
    )
    if (state / "venv/installed-wheel").exists():
        _delete(state / "venv")
    for folder in (state / "projects", state / "jobs", state / "bin", sockets, state):
        with suppress(OSError):
            folder.rmdir()
    if state.exists() and (others := sorted(os.listdir(state))):
        return Finding("state", "ok", f"Deleted ours. {state} still holds {listed(others)}.")
    return Finding("state", "ok", f"Deleted {state}.")


def _kept(name: str, path: Path) -> Finding:
    return Finding(name, "off", f"Kept {path}.")


def _delete(*targets: Path) -> None:
    """A link goes, and what it leads to stays."""
    for path in targets:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
