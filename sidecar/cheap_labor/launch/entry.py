"""The `cheap-labor` command. The verbs that programs call never load the CLI."""

import sys


def main() -> None:
    words = sys.argv[1:]
    # Codex takes exit code 2 as a denial, so a stray word must not become a usage error.
    if words[:1] == ["hook"] and "--help" not in words:
        from cheap_labor.launch.hook import run_hook

        run_hook()
    elif words in (["lsp"], ["lsp", "--stdio"]):
        from cheap_labor.launch.relay import LspRelay

        LspRelay("lsp").run()
    elif words in (["mcp"], ["mcp", "--bridge"]):
        from cheap_labor.launch.relay import McpRelay

        McpRelay("bridge" if "--bridge" in words else "mcp").run()
    else:
        if words[:1] == ["check"]:
            from cheap_labor.launch.check import check_in_sidecar

            check_in_sidecar(words[1:])
        from cheap_labor.cli.app import run

        run()
