"""The user's settings, in a TOML file that they may edit."""

import os
import tomllib
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal

from cheap_labor.base import files, state_dirs, storage
from cheap_labor.base.errors import UserError
from cheap_labor.base.stat_cache import StatCache

_SWITCH_WORDS = {"yes": True, "on": True, "no": False, "off": False}
_EXPECTED = {bool: "true or false", str: "text in quotes", int: "a number, in digits"}


@dataclass(frozen=True)
class Settings:
    mode: Literal["careful", "normal", "auto"] = "normal"
    strict: bool = False
    model: str = "gpt-6-luna"
    effort: str = "medium"
    token_budget: int = 2_000_000
    job_minutes: float = 60
    approval_minutes: float = 30
    idle_minutes: float = 60
    background_minutes: float = 60
    timeline_mb: float = 2000
    share_editor: bool = True


_cache: StatCache[tuple[Settings, list[str]]] = StatCache(follow_links=True)


def path() -> Path:
    return storage.state_path("settings.toml")


def current() -> Settings:
    return _load()[0]


def problems() -> list[str]:
    """What is wrong in the file. Each setting named here has its default."""
    return _load()[1]


def known(name: str) -> str:
    names = [field.name for field in fields(Settings)]
    if name not in names:
        raise UserError(f"There is no setting `{name}`. The settings are: {', '.join(names)}.")
    return name


def change(name: str, text: str) -> None:
    import tomlkit

    value = _validated(name, text)
    state_dirs.make_folders()
    try:
        document = tomlkit.parse(path().read_text("utf-8-sig") if path().exists() else "")
    except ValueError as error:
        raise UserError(f"{path()} is not valid TOML ({error}). Mend it or delete it.") from error
    document[name] = value
    files.write_atomically(path(), tomlkit.dumps(document).encode(), 0o600)


def _load() -> tuple[Settings, list[str]]:
    file = state_dirs.state_folder() + "/settings.toml"
    return _cache.get([file], lambda: _parse(file), key=file)


def _parse(file: str) -> tuple[Settings, list[str]]:
    settings = Settings()
    try:
        typed = tomllib.loads(Path(file).read_text("utf-8-sig")) if os.path.exists(file) else {}
    except (ValueError, OSError) as error:
        return settings, [f"{file} can't be read ({error}), so every setting has its default."]
    found = []
    for name, value in typed.items():
        try:
            settings = replace(settings, **{name: _validated(name, value)})
        except UserError as error:
            found.append(f"{file}: {error}")
    return settings, found


def _validated(name: str, value: object) -> Any:
    default = getattr(Settings, known(name))
    given = value
    if isinstance(default, bool):
        given = _SWITCH_WORDS.get(str(value).lower(), value)
    try:
        valid = getattr(storage.converted({name: given}, Settings), name)
    except ValueError as error:
        expected = "careful, normal or auto" if name == "mode" else _EXPECTED[type(default)]
        raise UserError(f"`{name}` can't be {value!r}. Give {expected}.") from error
    if type(valid) in (int, float) and not valid > 0:
        raise UserError(f"`{name}` must be more than 0.")
    if isinstance(valid, str) and not valid.strip():
        raise UserError(f"`{name}` can't be blank.")
    return valid
