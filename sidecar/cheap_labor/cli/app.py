"""The command line. A verb's module is imported only when that verb runs, or for the help."""

import importlib
import os
import sys
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup

from cheap_labor import __version__
from cheap_labor.base.errors import UserError, explain
from cheap_labor.base.wording import printable

# Help section -> module of cli/ -> its verbs. A verb is a function, or a Typer app, of that name.
VERBS: dict[str, dict[str, tuple[str, ...]]] = {
    "Try it": {"demo": ("demo",)},
    "Set up": {"setup": ("install", "uninstall", "doctor"), "tunnel": ("tunnel",)},
    "The guard": {"guard": ("check", "waive", "base"), "history": ("generate", "explain", "backtest")},
    "Consent": {"consent": ("allow", "revoke", "mode", "approve", "deny", "config")},
    "Work": {
        "review": ("review",),
        "checkpoints": ("checkpoints", "rollback"),
        "codex": ("jobs", "usage", "grant"),
    },
    "The sidecar": {"sidecar": ("status", "logs", "stop", "serve")},
    "For programs": {"programs": ("lsp", "mcp", "hook")},
}


class _Verbs(TyperGroup):
    """Lists the verbs by section, each with its whole first sentence."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for section, modules in VERBS.items():
            verbs = [verb for group in modules.values() for verb in group if verb in self.commands]
            helps = (" ".join((self.commands[verb].help or "").split()) for verb in verbs)
            with formatter.section(section):
                formatter.write_dl(
                    [
                        (verb.ljust(11), text.split(". ")[0].rstrip("."))
                        for verb, text in zip(verbs, helps, strict=True)
                    ]
                )


def build(only: str | None = None) -> typer.Typer:
    app = typer.Typer(cls=_Verbs, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(_root)
    listed = [
        (module, verb) for modules in VERBS.values() for module, verbs in modules.items() for verb in verbs
    ]
    for module, verb in [entry for entry in listed if entry[1] == only] or listed:
        command = getattr(importlib.import_module(f"cheap_labor.cli.{module}"), verb)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=verb)
        else:
            app.command(verb)(command)
    return app


def _root(
    context: typer.Context, version: bool = typer.Option(False, "--version", help="Print the version.")
) -> None:
    """ChatGPT plans and reviews, Codex implements, and git history guards every edit."""
    if version or context.invoked_subcommand is None:
        print(f"cheap-labor {__version__}" if version else context.get_help())
        raise typer.Exit


def run() -> NoReturn:
    """The one place where errors become exit codes. 2 is kept for a denial, so a usage error is 1."""
    try:
        app = build(sys.argv[1] if len(sys.argv) > 1 else None)
        code = app(prog_name="cheap-labor", standalone_mode=False, help_option_names=["-h", "--help"])
        sys.stdout.flush()
    except BrokenPipeError:
        os._exit(1)
    except (typer.Abort, KeyboardInterrupt):
        sys.exit("cheap-labor: interrupted")
    except Exception as error:
        if hasattr(error, "format_message"):
            command = getattr(getattr(error, "ctx", None), "command_path", "cheap-labor")
            error = UserError(f"{error.format_message().rstrip('.')}. See `{command} --help`.")
        sys.exit(f"cheap-labor: {printable(explain(error))}")
    sys.exit(code if isinstance(code, int) else 0)
