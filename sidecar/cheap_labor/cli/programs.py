"""The verbs that programs call. The entry point runs them directly; they are here for the help."""

from typing import Annotated

import typer


def lsp() -> None:
    """Speak the Language Server Protocol on standard streams."""
    from cheap_labor.launch.relay import LspRelay

    LspRelay("lsp").run()


def mcp(
    bridge: Annotated[bool, typer.Option("--bridge", help="Serve ChatGPT's whole bridge.")] = False,
) -> None:
    """Speak MCP on standard streams: the guard's four read-only tools."""
    from cheap_labor.launch.relay import McpRelay

    McpRelay("bridge" if bridge else "mcp").run()


def hook() -> None:
    """Answer the Codex hook event on standard input."""
    from cheap_labor.launch.hook import run_hook

    run_hook()
