"""What kind of file this is, judged by its name alone."""

import re

_LOCK_FILE = re.compile(
    r"(?:\.lock(?:b|file)?|[.-]lock\.(?:json|yaml|hcl)|shrinkwrap\.json|Package\.resolved)$"
    r"|(?:^|/)go\.(?:work\.)?sum$"
)
_NOT_HANDWRITTEN = re.compile(
    r"(?:^|/)(?:_?vendor(?:ed)?|third[_-]?party|3rdparty|node_modules|_*generated_*|__snapshots__)/"
    r"|^(?:deps|dist|external)/"
    r"|(?:\.min\.(?:js|css)|\.(?:js|css)\.map|\.snap|\.pb\.(?:go|cc|h)|_pb2(?:_grpc)?\.pyi?|\.g\.dart"
    r"|[._-]generated\.\w+|[._]gen\.(?:go|ts))$"
)
_CHANGELOG = re.compile(
    r"(?:^|/)(?:change-?logs?|changes|history|news|releases?|release[-_]?notes|whats-?new|upgrad\w*|migrat\w*)"
    r"(?:[-_.][^/]*)?(?:/.*)?\.(?:mdx?|rst|txt|adoc)$|(?:^|/)(?:changelog|changes|news)$|(?:^|/)\.changeset/",
    re.IGNORECASE,
)


def is_tooling(path: str) -> bool:
    """Whether the name is that of a lock file, or of generated or vendored code."""
    return bool(_LOCK_FILE.search(path) or _NOT_HANDWRITTEN.search(path))


def is_changelog(path: str) -> bool:
    """Whether the file tells of the past, so that old names and versions belong in it."""
    return bool(_CHANGELOG.search(path))
