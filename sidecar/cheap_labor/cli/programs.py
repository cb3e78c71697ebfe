"""The verbs that programs call. The entry point runs them directly; they are here for the help."""

import click


@click.command()
def lsp() -> None:
    """Speak the Language Server Protocol on standard streams."""
    from cheap_labor.launch.relay import LspRelay

    LspRelay("lsp").run()


@click.command()
@click.option("--bridge", is_flag=True, help="Serve ChatGPT's whole bridge.")
def mcp(bridge: bool) -> None:
    """Speak MCP on standard streams: the guard's four read-only tools."""
    from cheap_labor.launch.relay import McpRelay

    McpRelay("bridge" if bridge else "mcp").run()


@click.command()
def hook() -> None:
    """Answer the Codex hook event on standard input."""
    from cheap_labor.launch.hook import run_hook

    run_hook()
