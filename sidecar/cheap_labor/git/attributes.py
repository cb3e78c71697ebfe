"""What `.gitattributes` says about files."""

from collections.abc import Collection

from cheap_labor.git.gateway import Git, join_paths, split_paths


def with_any_set(git: Git, paths: Collection[str], *attributes: str) -> set[str]:
    """Those of `paths` for which one of `attributes` is set, or is "true"."""
    fields = split_paths(git.run("check-attr", "-z", "--stdin", *attributes, stdin=join_paths(paths)))
    answers = zip(fields[::3], fields[2::3], strict=True)  # the fields run: path, attribute, value
    return {path for path, value in answers if value in ("set", "true")}
