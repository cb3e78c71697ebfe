"""The user's own Codex: jobs, models, quota and usage."""
