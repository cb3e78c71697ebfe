"""`review`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import listed, one_line
from cheap_labor.cli.terminal import local_project, say

if TYPE_CHECKING:
    from cheap_labor.review.freshness import Review
    from cheap_labor.review.verdict import ReviewFinding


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
    diff = _read(diff_file, reviewer.LARGEST_DIFF) if diff_stdin or diff_file else None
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


def _read(file: Path | None, most_characters: int) -> str:
    """Stops once it can tell that the diff is too long, at four bytes a character."""
    with file.expanduser().open("rb") if file else sys.stdin.buffer as source:
        return source.read(4 * most_characters + 8).decode("utf-8-sig", "surrogateescape")


def _print(review: "Review") -> None:
    from cheap_labor.review.verdict import ADVISORY

    receipt, verdict = review.receipt, review.receipt.verdict
    say(f"VERDICT: {verdict.verdict}", "red" if verdict.verdict == "BLOCK" else None)
    say(f"REVIEWER: {receipt.reviewer}")
    _print_list("FINDINGS", list(map(_described, review.findings)))
    _print_list("EVIDENCE", verdict.evidence)
    _print_list("CHECKED", verdict.checked)
    gaps = list(verdict.gaps)
    if review.stale:
        gaps.append(f"Not as reviewed in the work tree: {listed(sorted(review.stale))}")
    if review.unreviewed:
        gaps.append(f"Changed, but not in this diff: {listed(sorted(review.unreviewed))}")
    for gap in gaps:
        say(f"GAP: {one_line(gap)}")
    say(f"ARTIFACT: {one_line(str(receipt.folder))}")
    say(ADVISORY)


def _print_list(heading: str, lines: list[str]) -> None:
    say(f"{heading}:" if lines else f"{heading}: none")
    for line in lines:
        say(f"  {one_line(line)}")


def _described(finding: "ReviewFinding") -> str:
    place = f"{finding.path}:{finding.line}: " if finding.path else ""
    return f"{place}{finding.severity}: {finding.message}"
