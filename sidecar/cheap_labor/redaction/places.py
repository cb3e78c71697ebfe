"""What a file's path says about its values: how they are written, and whether they are in real use."""

import bisect
import functools
import re
from typing import Literal, NamedTuple

from cheap_labor.base import sensitive
from cheap_labor.redaction.lazy_pattern import lazy

# In code a bare word is a variable, and in settings it is the value. Other text may hold either.
Syntax = Literal["code", "settings", "unknown"]
# Tests, examples and translations are "sample". Prose is mostly examples too, but people keep notes in it.
Purpose = Literal["real", "sample", "prose"]

_CODE = lazy(
    r"\.(?:pyi?|[cm]?[jt]sx?|go|rs|java|kts?|scala|groovy|gradle|swift|mm?|cs|fs|vb|c|cc|cpp|h|hpp|ino|zig|"
    r"rb|rake|\w*erb|php|pl|pm|dart|lua|exs?|erl|clj[sc]?|hs|ml|jl|r|vue|svelte|astro|tf|proto|graphql|gql|"
    r"prisma|html?|s?css|ipynb)\Z"
)
_SETTINGS = lazy(r"(?:\.(?:ya?ml|ini|cfg|cnf|conf|properties|env|service|toml)|(?:\A|/)\.\w+(?:rc|cfg))\Z")
_PROSE = lazy(r"\.(?:mdx?|markdown|rst|adoc|rdoc)\Z|(?:\A|/)(?:readme|changelog|changes|news)(?:\.txt)?\Z")
_SAMPLE_FOLDER = lazy(
    r"(?:\A|/)(?:[\w.-]*[._-])?_*(?:tests?|specs?|testing|testdata|e2e|cypress|fixtures?|mocks?|snapshots|"
    r"examples?|samples?|demos?|docs?|documentation|guides|tutorials?|bench(?:es|marks?)?|stories|"
    r"locales?|i18n|l10n|lang|translations?)_*(?:[_-](?:src|data|utils|helpers|support))?/"
)
_SAMPLE_FILE = lazy(
    r"(?:\A|[/._-])(?:tests?|spec|conftest|e2e|cy|stories|fixtures?|mocks?|examples?|sample)[._-][^/]*\Z|"
    r"\.(?:example|sample|template|dist|snap|feature|pot?|xliff?|arb|strings)\Z|"
    r"(?:\A|/)(?:messages(?:_\w+)?\.properties|[a-z]{2}[_-][a-z]{2}\.json|en\.\w+)\Z"
)
_TEST_CLASS = lazy(r"[a-z](?:Tests?|Spec|IT)(?:\.\w+\Z|/)")
_DOC_LINE = lazy(r"[ \t]*(?:\* |/\*\*|///|//!|>>> |\.\.\. |iex> |(?:#|//)(?:   |\t))")
_DOCSTRING_START = lazy(r"(?:\A|\n)[ \t]*(?:r|@\w*doc )?\Z")
_LONGEST_LINE = 1000


class Place(NamedTuple):
    syntax: Syntax
    purpose: Purpose

    def at(self, text: str, position: int) -> "Place":
        """The place of one spot in a file: code has examples in its documentation, and Rust has tests."""
        if self != ("code", "real"):
            return self
        line_start = text.rfind("\n", max(0, position - _LONGEST_LINE), position) + 1
        docstring_edges, tests_start = _layout(text)
        if _DOC_LINE.match(text, line_start) or bisect.bisect(docstring_edges, position) % 2:
            return Place("code", "prose")
        if 0 <= tests_start < position:
            return Place("code", "sample")
        return self


@functools.lru_cache(maxsize=4096)
def place_of(path: str) -> Place:
    if path.startswith(".codex-bridge/"):  # plans and saved output, which quote anything
        return Place("unknown", "real")
    lowered = path.lower()
    syntax: Syntax = "unknown"
    if _CODE.search(lowered):
        syntax = "code"
    elif _SETTINGS.search(lowered) or sensitive.is_secret_file(path):
        syntax = "settings"
    if _PROSE.search(lowered):
        return Place(syntax, "prose")
    if _SAMPLE_FOLDER.search(lowered) or _SAMPLE_FILE.search(lowered) or _TEST_CLASS.search(path):
        return Place(syntax, "sample")
    return Place(syntax, "real")


@functools.lru_cache(maxsize=1)
def _layout(text: str) -> tuple[list[int], int]:
    """Where each docstring starts and ends, and where Rust's tests start, or -1."""
    quotes = [match.start() for match in re.finditer('"""', text)]
    edges = []
    for opening, closing in zip(quotes[::2], quotes[1::2], strict=False):
        if _DOCSTRING_START.search(text, max(0, opening - 80), opening):
            edges += [opening, closing]
    return edges, text.find("#[cfg(test)]\nmod tests {")
