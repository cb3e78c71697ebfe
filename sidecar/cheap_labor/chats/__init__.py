"""What the sidecar knows about each chat."""
