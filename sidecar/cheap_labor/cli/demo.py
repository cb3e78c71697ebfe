"""`demo`."""

import shutil
import tempfile
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cheap_labor.cli.terminal import say

if TYPE_CHECKING:
    from cheap_labor.demo.stage import Stage
    from cheap_labor.demo.story import Line

# The indent and colour of each kind of line.
_LOOKS = {
    "step": ("  > ", None),
    "quote": ("    | ", "cyan"),
    "refused": ("    ", "red"),
    "passed": ("    ", "green"),
}
_WIDEST = 100


@click.command()
@click.option("--editor", is_flag=True, help="Then open the project in VS Code, in a scratch profile.")
def demo(editor: bool) -> None:
    """See the guard, the bridge and Codex at work, on a small project in a scratch folder."""
    from cheap_labor.demo.delivery import CHARGE
    from cheap_labor.demo.editor import open_editor, require_editor
    from cheap_labor.demo.stage import staged
    from cheap_labor.git.gateway import Git

    if editor:
        require_editor()
    scratch = Path(tempfile.mkdtemp(prefix="cl-demo-")).resolve()
    try:
        with staged(scratch) as stage:
            git = Git(stage.root)
            start = git.text("rev-parse", "HEAD")
            say(f"A tea shop's code, with {git.text('rev-list', '--count', 'HEAD')} commits, in {stage.root}")
            _tell(stage)
            if editor:
                git.run("reset", "--quiet", "--hard", start)
                stage.save(CHARGE)
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    if editor:
        say(f"Opening it in VS Code, with {CHARGE.path} changed alone. Delete {scratch} when you are done.")
        open_editor(stage)
    else:
        shutil.rmtree(scratch, ignore_errors=True)
        say("It is stopped, and the folder is removed. To see the editor's side, add --editor.")


def _tell(stage: "Stage") -> None:
    from cheap_labor.demo import delegation, story
    from cheap_labor.demo.stage import expect

    pids = []
    for act in (
        story.by_hand,
        story.through_the_hook,
        story.through_the_bridge,
        story.with_a_line_finding,
        story.with_an_undo,
        delegation.through_codex,
    ):
        _print(act(stage))
        pids.append(stage.sidecar_pid())
    # `check` needs no sidecar, so the first act starts none.
    expect(pids[-1] and len(set(pids[1:])) == 1, "one sidecar throughout", pids)
    say(f"\nOne sidecar, pid {pids[-1]}, served the hook and the bridge.")


def _print(lines: Iterable["Line"]) -> None:
    width = min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST)
    for kind, text in lines:
        if kind == "heading":
            click.secho("\n" + textwrap.fill(text, width), bold=True)
        else:
            indent, colour = _LOOKS[kind]
            hanging = indent.replace(">", " ")
            say(textwrap.fill(text, width, initial_indent=indent, subsequent_indent=hanging), colour)
