"""Line findings: what a change left behind, read from its diff, at the line that still needs changing.

`rules` runs them all on a `comparison`. `replay` tells which of them misfire in a repository.
"""
