"""Rules whose files are gone, and so protect nothing."""

import os
from collections.abc import Collection

from cheap_labor.evidence.rules import Rules
from cheap_labor.guard import coverage
from cheap_labor.project.project import Project


def everywhere(project: Project, rules: Rules) -> set[str]:
    """The paths in the team's rules that match no file."""
    if not rules.fragile and not rules.groups:
        return set()
    tracked = project.tracked()
    matching = {rule.path for glob, rule in rules.globs if not tracked or any(map(glob.match, tracked))}
    untracked = (rules.fragile.keys() | rules.groups.keys()) - tracked - matching
    untracked -= rules.areas_holding(tracked)
    root = f"{project.root}/"
    return {path for path in untracked if not os.path.lexists(root + path)}


def near(project: Project, rules: Rules, keys: Collection[str], deleted: Collection[str] = ()) -> set[str]:
    """The stale paths that a change is about: it deletes them, or has a file of their name elsewhere."""
    unruled = (key for key in keys if key not in rules.fragile and key not in rules.groups)
    names = {key.rpartition("/")[2] for key in unruled}
    namesakes = {path for name in names for path in rules.paths_by_name.get(name, ())} - rules.areas.keys()
    named = {key for key in deleted if key in rules.fragile or key in rules.groups}
    return coverage.gone(project, rules, namesakes) | named
