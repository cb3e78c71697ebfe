"""Git: the gateway that starts it, and named queries with their parsers."""
