"""workspace.json: the team's rules and recorded history, read, written and verified."""
