"""view_page: one page of a project's own server, in a headless browser."""
