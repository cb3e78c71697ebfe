"""In a linked worktree, Codex takes the hooks from the main checkout's configuration."""

from pathlib import Path

from cheap_labor.git.gateway import Git


def hook_checkout(root: Path) -> Path:
    """The checkout whose hooks Codex runs in `root`. A bare repository's worktree has its own."""
    if (root / ".git").is_dir():
        return root
    own, shared = Git(root).directories
    return shared.parent if own != shared and shared.name == ".git" else root
