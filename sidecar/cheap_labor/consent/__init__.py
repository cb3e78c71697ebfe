"""What the human has agreed to: grants, tokens, approvals and waivers."""
