"""The user's settings for git and for package managers, as sandboxed code gets them: without any login."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from cheap_labor.base import files
from cheap_labor.base.errors import UserError
from cheap_labor.git import user_settings
from cheap_labor.redaction.mask import MASK, redact
from cheap_labor.sandbox.tool_folders import java_homes

_LARGEST = 1 << 18
# Whole lines go, and on the least suspicion: a masked token would be sent to a registry, and refused.
_MAY_BE_A_LOGIN = re.compile(
    rf"token|passw|passphrase|secret|auth|credential|key|user(?:name)?\s*[=:]|://[^/\s]*@|{re.escape(MASK)}",
    re.IGNORECASE,
)
_MAVEN_LOGINS = re.compile(r"(?s)<!--.*?-->|<(servers|proxies|properties)\b.*?</\1\s*>")
_CARGO_VARIABLES = re.compile(r"(?ms)^\s*\[env\b.*?(?=^\s*\[|\Z)")
_OF_GIT = (
    r"^(user\.(name|email)|init\.defaultbranch|safe\.directory|filter\.lfs\..*"
    r"|core\.(autocrlf|eol|safecrlf|quotepath|excludesfile|attributesfile))$"
)


def of_package_managers(variables: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
    """Each file's path, and what is left of it. They name mirrors, without which a cache isn't recognized."""
    home = variables["HOME"]
    config = variables.get("XDG_CONFIG_HOME", f"{home}/.config")
    candidates = (
        *(f"{home}/{name}" for name in (".npmrc", ".yarnrc")),
        *(f"{each}/.m2/{name}.xml" for each in java_homes(variables) for name in ("settings", "toolchains")),
        *(f"{config}/{name}" for name in ("go/env", "pip/pip.conf", "uv/uv.toml", "pnpm/rc")),
        variables.get("CARGO_HOME", f"{home}/.cargo") + "/config.toml",
    )
    for path in candidates:
        with suppress(OSError, UserError, UnicodeError):
            yield path, _without_logins(files.read_regular(Path(path), _LARGEST).decode()).encode()


def _without_logins(text: str) -> str:
    text = _CARGO_VARIABLES.sub("", _MAVEN_LOGINS.sub("", text))
    return "".join(line for line in redact(text).splitlines(True) if not _MAY_BE_A_LOGIN.search(line))


def of_git(variables: Mapping[str, str], scratch: str) -> tuple[bytes, list[str]]:
    """A global git configuration, and the files of the user's that it names."""
    config = variables.get("XDG_CONFIG_HOME", f"{variables['HOME']}/.config")
    named = [f"{config}/git/ignore", f"{config}/git/attributes"]
    # Git LFS writes even to compare a file, and .git is read-only.
    lines = []
    for key, value in [*user_settings.matching(_OF_GIT), ("lfs.storage", f"{scratch}/lfs")]:
        section, _, name = key.rpartition(".")
        escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        lines.append(f'[{section}]\n{name} = "{escaped}"\n')
        if name.endswith("file") and os.path.isabs(path := os.path.expanduser(value)):
            named.append(path)
    return os.fsencode("".join(lines)), [path for path in named if os.path.isfile(path)]
