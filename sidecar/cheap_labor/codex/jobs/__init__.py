"""A Codex job: its prompts, turns, approvals and report."""
