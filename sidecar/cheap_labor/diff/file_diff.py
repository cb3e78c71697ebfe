"""The values that stand for a diff and for each file in it."""

from collections.abc import Sequence
from typing import NamedTuple


class FileDiff(NamedTuple):
    """One file's part of a diff.

    `header` and `hunks` are whole lines, as they will be shown. The other fields say what the header
    means, and masking leaves them alone. Paths are unquoted and have no `a/` or `b/`.
    """

    old_path: str
    new_path: str
    header: str
    hunks: str = ""
    is_rename: bool = False
    # The ids on the `index` line, which git abbreviates.
    old_blob: str = ""
    new_blob: str = ""
    # The mode that the file had, if the diff deletes it.
    deleted_mode: str = ""
    # There are `---` and `+++` lines, and neither is /dev/null.
    has_both_sides: bool = False
    # The file is binary, too large or unreadable, and the diff says only that.
    is_content_left_out: bool = False
    # The content is in the encoding of `git diff --binary`.
    is_binary_patch: bool = False

    @property
    def paths(self) -> list[str]:
        """The files that are changed: one, or both ends of a rename."""
        return [self.old_path, self.new_path] if self.is_rename else [self.new_path]

    def render(self) -> str:
        return self.header + self.hunks


class Diff(NamedTuple):
    """`preamble` is whatever comes before the first file, such as a commit's message."""

    files: Sequence[FileDiff] = ()
    preamble: str = ""

    @property
    def is_empty(self) -> bool:
        return not self.files and not self.preamble

    def render(self) -> str:
        return self.preamble + "".join(file.render() for file in self.files)


def paths_of(files: Sequence[FileDiff]) -> list[str]:
    return [path for file in files for path in file.paths]
