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
    *(
        ".env",
        ".env.*",
        ".env-*",
        ".env_*",
        "*.env",
        ".envrc",
        ".envrc.*",
        ".flaskenv",
        ".dev.vars",
        ".dev.vars.*",
    ),
    *(".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".s3cfg", ".boto", ".dockercfg"),
    *(
        ".htpasswd",
        ".git-credentials",
        ".vault-token",
        ".vault_pass",
        ".vault_pass.txt",
        ".secrets",
        "*.secret",
    ),
    *(
        "*.secrets",
        "[cp]*ap-secrets",
        "sasl_passwd",
        "userlist.txt",
        "cookies.txt",
        "token.json",
        "token.txt",
    ),
    *("password.txt", "db[-_]password*.txt", "*root[-_]password.txt", "api*key.txt"),
    *("credentials", "credentials.json", "credentials.toml", "credentials.csv", "*_credentials.csv"),
    *(
        "*accesskeys.csv",
        "rootkey.csv",
        "client_secret*.json",
        "service[-_]account*.json",
        "*-adminsdk-*.json",
    ),
    *(
        "serviceaccountkey.json",
        "secrets.json",
        "secrets.yml",
        "secrets.yaml",
        "secrets.toml",
        "secrets.properties",
    ),
    *("*.tfvars", "*.tfvars.json", "*.tfstate", "*.tfstate.*", ".terraformrc", "kubeconfig", "*.kubeconfig"),
    *("kubeconfig.y*ml", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"),
    *("*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk"),
)
TEMPLATE_FILES = (
    *("*[._-]example", "*[._-]sample", "*[._-]template", "*.dist", "*.tpl", "example.env", "sample.env"),
    *("*.example.*", "*.sample.*", "example.tfvars", ".env*.[jt]s", ".env*.md"),
)
# Other people's code. A `cacert.pem` there is no secret of the user's, and hiding it breaks the package.
_DEPENDENCY_FOLDERS = frozenset({"node_modules", "site-packages", "__pycache__"})
# What editors and people add to the name of a copy.
_COPY_SUFFIX = re.compile(r"(?:\.(?:bak|backup|old|orig|save)|~)\Z")


def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)))


_RUN_UNASKED, _SECRET, _TEMPLATE = _any_of(RUN_UNASKED), _any_of(SECRET_FILES), _any_of(TEMPLATE_FILES)


def protected_name(path: str) -> str | None:
    return next((name for name in folded_parts(path) if name in PROTECTED), None)


def is_inside_git(path: str) -> bool:
    return ".git" in folded_parts(path)


def may_hold_own_files(folder_name: str) -> bool:
    return folder_name not in _DEPENDENCY_FOLDERS and not is_inside_git(folder_name)


def runs_unasked(path: str) -> bool:
    return any(_RUN_UNASKED.match(name) for name in folded_parts(path))


def is_secret_file(path: str) -> bool:
    name = _COPY_SUFFIX.sub("", folded_parts(path)[-1])
    return bool(_SECRET.match(name)) and not _TEMPLATE.match(name)
