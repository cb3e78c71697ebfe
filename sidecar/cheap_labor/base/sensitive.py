"""Which names are sensitive. Each matches at any depth and in any case."""

import fnmatch
import re

from cheap_labor.base.case_folding import folded_parts

# Models never write these: they configure git, Codex and the guard, or hold our own records.
PROTECTED = (".git", ".codex", ".agents", ".codex-bridge")

# Tools run what these hold without asking, so the human approves each change.
RUN_UNASKED = (
    *(".vscode", "*.code-workspace", ".devcontainer", ".devcontainer.json", ".idea", ".cursor", ".claude"),
    *(".mcp.json", ".envrc", "mise.toml", ".mise.toml", ".nvim.lua", ".exrc"),
    *(".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml"),
)

SECRET_FILES = (
    *(".env", ".env.*", "*.env", ".dev.vars", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"),
    *(".git-credentials", "credentials", "credentials.json", "secrets.json", "secrets.yml", "secrets.yaml"),
    *("secrets.toml", "*.tfvars", "*.tfstate", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk"),
)
TEMPLATE_FILES = ("*.example", "*.sample", "*.template", "*.dist", "example.env", "sample.env")


def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)))


_RUN_UNASKED, _SECRET, _TEMPLATE = _any_of(RUN_UNASKED), _any_of(SECRET_FILES), _any_of(TEMPLATE_FILES)


def protected_name(path: str) -> str | None:
    return next((name for name in folded_parts(path) if name in PROTECTED), None)


def is_inside_git(path: str) -> bool:
    return ".git" in folded_parts(path)


def runs_unasked(path: str) -> bool:
    return any(_RUN_UNASKED.match(name) for name in folded_parts(path))


def is_secret_file(path: str) -> bool:
    name = folded_parts(path)[-1]
    return bool(_SECRET.match(name)) and not _TEMPLATE.match(name)
