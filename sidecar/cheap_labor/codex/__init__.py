"""The user's own Codex: sandboxed commands, delegation and quota."""
