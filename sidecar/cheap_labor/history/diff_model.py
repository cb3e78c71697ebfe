"""Weighs history's suggestions again, with what the diff hints. `scripts/fit-diff-weights` fits it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from cheap_labor.findings.clues import Clue, Clues
from cheap_labor.history import diff_features
from cheap_labor.history.advice import MOST_SUGGESTIONS, Suggestion
from cheap_labor.history.pair_advisor import FEWEST_TOGETHER
from cheap_labor.history.scores import Weights, load_weights

WEIGHTS_FILE = Path(__file__).with_name("diff_weights.json")

# The clues that a person can check, the most telling first.
_REASONS = {
    "leftover_definition": "still has {word}, which {source} no longer defines",
    "defines_kin": "may lack {word}, which {source} uses and no file had",
    "last_use_gone": "defines {word}, which {source} was the last to use",
    "leftover_number": "still has {word}, which {source} lost",
    "leftover_name": "still has {word}, which {source} lost",
    "has_siblings": "lacks {word}, and has the items beside it in {source}",
    "same_lost_line": "has the words of a line that changed in {source}, such as {word}",
    "uses_redefined": "uses {word}, whose definition changed in {source}",
    "defines_neighbour": "may lack {word}, which {source} uses and no file had",
    "same_line": "has the words of a line that changed in {source}, such as {word}",
    "leftover_in_part": "still has {word}, which {source} lost",
    "uses_enclosing": "uses {word}, which changed in {source}",
    "defines_fresh": "defines {word}, which {source} now uses",
}
_WORTH_A_REASON = 0.1


def revised(
    suggestions: Sequence[Suggestion],
    clues: Clues,
    changed: Sequence[str],
    covered: Collection[str],
    exists: Callable[[str], bool],
    weights: Weights | None = None,
) -> list[Suggestion]:
    """Only history makes an alarm strict, and the diff takes back neither that nor an unbroken habit's."""
    weights = weights or load_weights(WEIGHTS_FILE)
    paths = diff_features.candidates(suggestions, clues, {*changed, *covered})
    if not paths:
        return []
    chances = weights.probabilities(diff_features.describe(paths, changed, suggestions, clues)).tolist()
    known = {each.path: each for each in suggestions}
    found = []
    for path, chance in zip(paths, chances, strict=True):
        earlier = known.get(path)
        reason = _reason(clues, path)
        if earlier or (reason and exists(path)):
            found.append(_suggestion(path, chance, earlier, reason, clues, weights.floor.warn))
    return sorted(found, key=lambda each: (not is_settled(each), -each.probability))[:MOST_SUGGESTIONS]


def is_settled(suggestion: Suggestion) -> bool:
    return suggestion.alarm == "strict" or suggestion.is_unbroken


def can_cite(path: str, earlier: Suggestion | None, clues: Clues) -> bool:
    """An alarm needs joint commits or a word to point to, however sure the model is."""
    has_commits = earlier and earlier.partner and earlier.partner.together >= FEWEST_TOGETHER
    return bool(has_commits or not _REASONS.keys().isdisjoint(clues.totals.get(path, ())))


def _reason(clues: Clues, path: str) -> tuple[str, Clue] | None:
    strongest = clues.strongest.get(path, {})
    return next(((words, strongest[kind]) for kind, words in _REASONS.items() if kind in strongest), None)


def _suggestion(
    path: str,
    chance: float,
    earlier: Suggestion | None,
    reason: tuple[str, Clue] | None,
    clues: Clues,
    threshold: float,
) -> Suggestion:
    suggestion = earlier or Suggestion(path, 0, "", "")
    if is_settled(suggestion):
        return replace(suggestion, probability=max(suggestion.probability, round(chance, 3)))
    if reason and (chance >= _WORTH_A_REASON or not suggestion.partner):
        words, clue = reason
        word = f"`{clue.word}`" if clues.may_quote(clue) else "a value"
        because = words.format(word=word, source=clue.source)
        if suggestion.partner:
            suggestion = replace(suggestion, because=f"{suggestion.because}; {because}")
        else:
            suggestion = replace(suggestion, because=because, source=clue.source)
    is_alarm = chance > threshold and can_cite(path, earlier, clues)
    return replace(suggestion, probability=round(chance, 3), alarm="warn" if is_alarm else "none")
