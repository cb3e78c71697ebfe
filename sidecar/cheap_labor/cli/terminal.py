"""What the verbs share: printing untrusted text, asking, and the project of the working folder."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import click

from cheap_labor.base import paths
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import one_line, printable

if TYPE_CHECKING:
    from cheap_labor.project.project import Project


def say(text: str, colour: str | None = None) -> None:
    """Prints `text` with nothing in it able to steer the terminal."""
    click.secho(printable(text), fg=colour)


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        grid.add_row(*(Text(one_line(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 1000).print(grid)


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal, and nothing in a log."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
        task = progress.add_task(label, total=1)
        yield lambda share: progress.update(task, completed=share)


def ask(question: str, otherwise: str) -> str:
    """A line from the human. With no terminal, fails with `otherwise`."""
    if not sys.stdin.isatty():
        raise UserError(otherwise)
    return str(click.prompt(question))


def confirm(question: str) -> bool:
    """A yes from the human. With no terminal, the answer is no."""
    return sys.stdin.isatty() and click.confirm(printable(question))


@contextmanager
def local_project() -> Iterator["Project"]:
    """The working folder's project, in this process: no sidecar is used or left behind."""
    from cheap_labor.project.registry import Projects

    with closing(Projects()) as projects:
        yield projects.open(paths.existing_folder("."), os.environ)
