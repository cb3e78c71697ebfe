"""What sandboxed code may have planted is moved aside, even after a crash."""
