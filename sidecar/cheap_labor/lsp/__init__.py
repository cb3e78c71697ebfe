"""The editor door."""
