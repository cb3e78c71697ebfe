"""workspace.json in and out, tiers and verification."""
