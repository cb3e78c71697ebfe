"""Which of Codex's events the guard listens to, wherever its hook is set up."""

# Event -> matcher. The prompt marks where a turn starts, and Stop judges what the turn changed.
EVENTS: dict[str, str | None] = {"UserPromptSubmit": None, "PreToolUse": "^(apply_patch|Bash)$", "Stop": None}

# Long enough for the first call after a reboot, which also starts the sidecar.
TIMEOUT_SECONDS = 30
