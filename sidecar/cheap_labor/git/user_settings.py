"""The user's global git configuration."""

from pathlib import Path

from cheap_labor.git.gateway import Git, GitError, split_paths


def matching(pattern: str) -> list[tuple[str, str]]:
    """The keys that match, with their values. None if git can't read the configuration."""
    query = ("config", "--global", "--includes", "-z", "--get-regexp", pattern)
    try:
        entries = split_paths(Git(Path("/")).run(*query, trusted=True))
    except GitError:
        return []
    found = []
    for entry in entries:
        key, has_value, value = entry.partition("\n")
        found.append((key, value if has_value else "true"))
    return found
