"""The inputs of the diff's model: history's suggestions and the files that the diff hints at, as numbers."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from cheap_labor.base import file_kinds
from cheap_labor.findings.changed_words import kind_of
from cheap_labor.findings.clues import Clues
from cheap_labor.history import path_traits
from cheap_labor.history.advice import Suggestion
from cheap_labor.history.journal import Array

CANDIDATES = 20

# Each kind of clue, with about how much it matters when candidates are picked.
CLUES = {
    "leftover_definition": 3, "leftover_name": 3, "leftover_number": 3, "leftover_word": 1,
    "leftover_in_part": 1, "last_use_gone": 3, "same_line": 1, "same_lost_line": 2, "defines_kin": 4,
    "defines_neighbour": 1, "has_siblings": 2, "has_sibling": 1, "defines_fresh": 0.3, "defines_added": 0.2,
    "defines_edited": 0.2, "uses_redefined": 1, "uses_enclosing": 0.5, "has_added": 0.2, "has_removed": 0.2,
    "has_context": 0.1,
}  # fmt: skip
_KINDS = ("source", "test", "prose", "other")
_COUNTS = (
    *(f"{kind}_{what}" for kind in _KINDS for what in ("added", "removed", "files", "new_files", "hunks")),
    *(f"{kind}_novel_{shape}" for kind in _KINDS for shape in ("names", "numbers", "words")),
    *(
        f"dangling_{role}_{whose}"
        for role in ("member", "call", "key", "plain")
        for whose in ("ours", "foreign")
    ),
    *("source_used_definitions", "source_unused_definitions", "test_unused_definitions"),
    *("code_added", "branches", "new_tests", "deleted_files"),
)
NAMES = (
    *(
        "history",
        "history_root",
        "history_rank",
        "history_alarm",
        "history_best",
        "history_share",
        "together",
    ),
    *(f"is_{kind}" for kind in _KINDS),
    *("is_changelog", "same_stem", "same_folder", "same_extension", "name_words"),
    *(f"{clue}{form}" for clue in CLUES for form in ("", "_relative")),
    *_COUNTS,
)

_LEAST_PROBABILITY = 0.001


def candidates(suggestions: Sequence[Suggestion], clues: Clues, covered: Collection[str]) -> list[str]:
    """History's suggestions, then the files with the strongest clues."""
    strength = {
        path: sum(CLUES[kind] * min(total, 2) for kind, total in totals.items())
        for path, totals in clues.totals.items()
        if path not in covered
    }
    strongest = sorted(strength, key=lambda path: (-round(strength[path], 6), path))
    return list(dict.fromkeys([*(each.path for each in suggestions), *strongest]))[:CANDIDATES]


def describe(
    paths: Sequence[str], changed: Sequence[str], suggestions: Sequence[Suggestion], clues: Clues
) -> Array:
    """A row for each of `candidates`, and a column for each of `NAMES`."""
    history = np.zeros((len(paths), 4))
    for rank, each in enumerate(suggestions):
        together = each.partner.together if each.partner else 0
        history[rank] = each.probability, 1 / (1 + rank), each.alarm != "none", math.log1p(together)
    probability = np.clip(history[:, 0], _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    ours, theirs = path_traits.traits(changed)[:, None, :], path_traits.traits(paths)[None, :, :]
    same = (ours == theirs).max(axis=0)
    totals = np.array([[clues.totals.get(path, {}).get(kind, 0) for kind in CLUES] for path in paths], float)
    strengths = np.sqrt(np.log1p(totals))
    columns = [
        np.log(probability / (1 - probability)),
        np.sqrt(probability),
        history[:, 1:3],
        np.full(len(paths), math.log(probability.max())),
        probability / probability.sum(),
        history[:, 3],
        np.array([kind_of(path) for path in paths])[:, None] == np.array(_KINDS),
        [file_kinds.is_changelog(path) for path in paths],
        same[:, [path_traits.STEM, path_traits.FOLDER, path_traits.EXTENSION]],
        path_traits.overlap(ours, theirs).max(axis=0)[:, path_traits.NAME_WORDS],
        np.stack([strengths, totals / (totals.max(axis=0) + 0.1)], axis=2).reshape(len(paths), -1),
        np.tile(np.log1p([clues.counts.get(name, 0) for name in _COUNTS]), (len(paths), 1)),
    ]
    return np.column_stack(columns).astype(np.float32)
