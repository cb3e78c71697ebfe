"""A project's files: listing, reading, searching, diffing and replacing them."""
