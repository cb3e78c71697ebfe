"""What the human can do from the editor. Each command is a blocking function of one `Call`."""
