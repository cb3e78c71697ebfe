"""Every label that the VS Code extension draws, as JSON."""
