"""The sidecar process: its sockets, lifetime and control calls."""
