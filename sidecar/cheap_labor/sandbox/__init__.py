"""What sandboxed code can see and write, and the Codex server that enforces it."""
