"""`explain`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count, listed, one_line, shortened
from cheap_labor.cli.terminal import local_project, say, table

if TYPE_CHECKING:
    from cheap_labor.history.file_history import Story
    from cheap_labor.project.evidence import Evidence

_BAR = 30


@click.command()
@click.argument("path")
def explain(path: str) -> None:
    """Show why a file is flagged, what changes with it, and its fixes over time."""
    from cheap_labor.history.file_history import tell

    with local_project() as project:
        key = project.path_keys.typed_key(path, Path.cwd())
        if (project.root / key).is_dir() and not (project.root / key).is_symlink():
            raise UserError(f"{path} is a folder. Name a file in it.")
        if not project.path_keys.exists(key):
            raise project.path_keys.no_such_file(key)
        evidence = project.evidence(wait=True)
        learned = project.history.learned if project.history else None
        story = tell(project.require_git(), learned.journal, key) if learned else None
        history_note = project.history.status.note if project.history else ""
    say(one_line(key))
    notes = [f"Unavailable: {evidence.unavailable}"] if evidence.unavailable else []
    notes += evidence.notes
    if history_note and not any(history_note in note for note in notes):
        notes.append(history_note)
    for note in notes:
        _line(note, "yellow")
    _print_flag(key, evidence)
    _print_partners(key, evidence)
    if story:
        _print_story(story)


def _line(text: str, colour: str | None = None) -> None:
    from cheap_labor.redaction.mask import redact

    say(redact(one_line(text)), colour)


def _print_flag(key: str, evidence: "Evidence") -> None:
    rule = evidence.rules.fragility(key)
    mined = evidence.advisor.fragile.get(key) if evidence.advisor else None
    for source, flag in (("your rules", rule), ("history", mined)):
        if flag:
            say("")
            _line(f"Flagged by {source}: {flag.reason or 'no reason is given'}", "yellow")
            for observation in flag.evidence:
                _line(f"  {observation.claim}")
                if observation.command:
                    _line(f"    $ {observation.command}")
    if not rule and not mined and evidence.advisor:
        say("\nNot flagged. History flags only the few source files with the most recent fixes and reverts.")


def _print_partners(key: str, evidence: "Evidence") -> None:
    required = evidence.rules.partners(key)
    if required:
        say("")
        _line(f"Your rules say that it changes with {listed(required, 20)}.")
    if evidence.advisor is None:
        return
    usual = evidence.advisor.partners(key)
    weaker = [each for each in evidence.advisor.likeliest_partners(key) if each not in usual]
    for heading, partners in (("Usually changes with", usual), ("Sometimes changes with", weaker)):
        if partners:
            say("")
            rows = [
                (each.path, f"{each.together:,} of {each.changes:,}", " ".join(each.commits))
                for each in sorted(partners, key=lambda each: -each.together)
            ]
            table((heading, "Commits", "Latest"), rows)
    if not usual and not weaker:
        say("\nHistory shows no file that usually changes with it.")


def _print_story(story: "Story") -> None:
    from cheap_labor.history.commit_table import LARGEST_COMMIT

    total = story.total
    kinds = f"{count(total.fixes, 'fix', 'fixes')} and {count(total.reverts, 'revert')}"
    say(f"\n{count(total.changes, 'commit')} {total.name}, with {kinds} among them.")
    say(f"Not counted: merges, commits of over {LARGEST_COMMIT} files, and an earlier file of this name.")
    scale = min(1, _BAR / max(each.changes for each in story.periods))
    rows = []
    for each in story.periods:
        bar = ("#" * round(scale * (each.fixes + each.reverts))).ljust(round(scale * each.changes), ".")
        rows.append((each.name, str(each.changes), str(each.fixes), str(each.reverts), bar))
    table(("When", "Commits", "Fixes", "Reverts", ""), rows)
    if story.latest_fixes:
        say("\nLatest fixes and reverts")
    for fix in sorted(story.latest_fixes, key=lambda each: each.day, reverse=True):
        _line(f"  {fix.commit}  {fix.day}  {shortened(fix.subject, 200)}")
