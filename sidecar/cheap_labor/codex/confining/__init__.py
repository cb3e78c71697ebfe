"""What the sandbox shows and hides, and the Codex server that enforces it."""
