"""`review`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cheap_labor.base.errors import UserError
from cheap_labor.base.wording import listed, one_line
from cheap_labor.cli.terminal import local_project, say

if TYPE_CHECKING:
    from cheap_labor.review.freshness import Review


@click.command()
@click.option("--diff-stdin", is_flag=True, help="Review the diff on standard input.")
@click.option("--diff-file", type=Path, metavar="F", help="Review the diff in this file.")
@click.option(
    "--evidence-dir", type=Path, metavar="D", help="Keep the receipt here, not in .codex-bridge/reviews."
)
def review(diff_stdin: bool, diff_file: Path | None, evidence_dir: Path | None) -> None:
    """Send the current change, masked, to OpenAI or OpenRouter for an advisory review."""
    from cheap_labor.review import freshness, reviewer
    from cheap_labor.review.providers import Unavailable

    if diff_stdin and diff_file:
        raise UserError("Choose one of --diff-stdin and --diff-file.")
    diff = None
    if diff_stdin or diff_file:
        with diff_file.expanduser().open("rb") if diff_file else sys.stdin.buffer as source:
            # Enough to tell that it is too long, at four bytes a character.
            diff = source.read(4 * reviewer.LARGEST_DIFF + 8).decode("utf-8-sig", "surrogateescape")
    with local_project() as project:
        try:
            prepared = reviewer.prepare(project, os.environ, diff)
            print(f"Sending {prepared.summary}.", file=sys.stderr)
            receipt = reviewer.send(prepared, evidence_dir and evidence_dir.expanduser().absolute())
        except Unavailable as error:
            say("REVIEWER: UNAVAILABLE", "yellow")
            say(f"REASON: {error}")
            return
        _print(freshness.assess(project, project.change(), receipt))


def _print(review: "Review") -> None:
    from cheap_labor.review.verdict import ADVISORY

    receipt, verdict = review.receipt, review.receipt.verdict
    say(f"VERDICT: {verdict.verdict}", "red" if verdict.verdict == "BLOCK" else None)
    say(f"REVIEWER: {receipt.reviewer}")
    findings = [
        f"{f'{each.path}:{each.line}: ' if each.path else ''}{each.severity}: {each.message}"
        for each in review.findings
    ]
    for heading, lines in (
        ("FINDINGS", findings),
        ("EVIDENCE", verdict.evidence),
        ("CHECKED", verdict.checked),
    ):
        say("\n".join([f"{heading}:" if lines else f"{heading}: none", *(f"  {one_line(x)}" for x in lines)]))
    gaps = list(verdict.gaps)
    if review.stale:
        gaps.append(f"Not as reviewed in the work tree: {listed(sorted(review.stale))}")
    if review.unreviewed:
        gaps.append(f"Changed, but not in this diff: {listed(sorted(review.unreviewed))}")
    for gap in gaps:
        say(f"GAP: {one_line(gap)}")
    say(f"ARTIFACT: {one_line(str(receipt.folder))}")
    say(ADVISORY)
