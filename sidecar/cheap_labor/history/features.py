"""Describes, as numbers, the files that a change might lack."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cheap_labor.history import names
from cheap_labor.history.file_stats import FileStats, halved
from cheap_labor.history.journal import Array
from cheap_labor.history.pair_advisor import least_share

CANDIDATES = 40
STREAK = 20

# These bound the work for a change of any size.
_MOST_SOURCES = 400
_MOST_NAMED = 24
_DEEPEST = 200
_COMMITS_READ = 4000


@dataclass(frozen=True)
class Candidates:
    """Files that a change might lack. `features` has a value for each of them, or one for all."""

    files: Array
    features: dict[str, Array | float]
    sources: Array  # the changed file that history ties to each most, or -1
    unbroken: Array  # whether it was in all of that file's last STREAK commits

    def matrix(self) -> Array:
        rows = np.empty((len(self.features), len(self.files)), np.float32)
        for row, values in enumerate(self.features.values()):
            rows[row] = values
        return rows.T


def describe(habits: FileStats, changed: Sequence[str]) -> Candidates:
    """`changed` is sorted, and holds at least one path and none twice."""
    numbers = habits.timeline.numbers
    known = np.array([numbers[path] for path in changed if path in numbers], np.int64)
    past = _Past(habits, known[np.argsort(-habits.recent[known], kind="stable")[:_MOST_SOURCES]])
    traits = names.traits(changed[:_MOST_NAMED])
    votes, precedent = _similar_commits(habits, past, len(changed))
    kinship = _kinship(habits, traits)

    promise = past.by_file(past.shares(16, 2)) + votes["similar"] + 0.3 * (sum(kinship.values()))
    promise += 0.3 * habits.popularity[1]
    promise[known] = 0
    files = np.flatnonzero(promise > 0)
    files = files[np.argsort(-promise[files], kind="stable")[:CANDIDATES]]

    pairs, sources, unbroken = _pairs(habits, past, files, len(changed))
    shares = {name: each[files] for name, each in (votes | kinship).items()} | pairs
    shares["belongs"] = _belonging(habits, past, files)
    shares |= {f"popularity_{span}": each[files] for span, each in enumerate(habits.popularity)}
    roots = {name: np.sqrt(share) for name, share in shares.items()}
    features: dict[str, Array | float] = {**roots, **_likeness(traits, habits.traits[files])}
    for name in ("any_source", "similar"):
        features[f"best_{name}"] = best = roots[name].max(initial=0)
        features[f"relative_{name}"] = roots[name] / (best + 0.01)
    features |= {
        "odds": np.log((shares["completes"] + 0.02) / (precedent["exact"] + 0.02)),
        "doubt": np.log(1.01 - shares["any_source"]),
        "same_size_doubt": np.log(1.01 - shares["same_size"]),
        "rest": np.log(habits.rest[files]),
        "alone": habits.alone[files],
        "activity": np.log1p(habits.total[files]),
        "company": habits.company[files],
    }
    features |= precedent | _whole_change(habits, past, traits, len(changed))
    return Candidates(files, features, sources, unbroken)


class _Past:
    """The latest commits of the changed files. A visit is one source in one commit; a meeting is a
    visit and one file of that commit."""

    def __init__(self, habits: FileStats, sources: Array) -> None:
        self.habits = habits
        self.sources = sources
        depth = min(_DEEPEST, max(STREAK, _COMMITS_READ // max(len(sources), 1)))
        self.commit, self.source, self.later = habits.timeline.commits_of.gather(sources, depth)
        self.met, self.visit, _ = habits.timeline.files_of.gather(self.commit)
        self.weight = habits.weight[self.commit]
        self.is_source = np.zeros(len(habits.total), bool)
        self.is_source[sources] = True

    def by_source(self, visits: Array) -> Array:
        return np.bincount(self.source, visits, len(self.sources))

    def by_file(self, visits: Array) -> Array:
        return np.bincount(self.met, visits[self.visit], len(self.habits.total))

    def shares(self, half_life: float, prior: float, weight: Array | None = None) -> Array:
        """Each visit's share of its source's past. `prior` stands for commits that weren't seen."""
        weight = (self.weight if weight is None else weight) * halved(self.later, half_life)
        share: Array = weight / (self.by_source(weight)[self.source] + prior)
        return share


def _pairs(habits: FileStats, past: _Past, files: Array, size: int) -> tuple[dict[str, Array], Array, Array]:
    """How often each file came along with the changed files, taken one at a time."""
    column = np.full(len(habits.total), -1)
    column[files] = np.arange(len(files))
    wanted = np.flatnonzero(column[past.met] >= 0)
    visit = past.visit[wanted]
    cells = past.source[visit] * len(files) + column[past.met[wanted]]
    shape = max(len(past.sources), 1), len(files)

    def table(visits: Array) -> Array:
        return np.bincount(cells, visits[visit], shape[0] * shape[1]).reshape(shape)

    share = table(past.shares(16, 2))
    counted = halved(past.later, 24)
    changes = np.resize(past.by_source(counted), shape[0])[:, None] + 1e-6
    streak = table(past.later < STREAK) == STREAK
    ratio = habits.size[past.commit] / (min(size, _MOST_NAMED) + 0.5)
    # Halves add up to 1 - 2**-n over an unbroken run of n commits.
    run = -np.log2(1 + 1e-9 - table(halved(past.later + 1, 1)).max(axis=0))
    pairs = {
        "any_source": 1 - np.prod(1 - share, axis=0),
        "mean_source": share.mean(axis=0),
        "best_source": share.max(axis=0),
        "weakest_source": share.min(axis=0),
        "same_size": table(past.shares(16, 1, np.minimum(ratio, 1 / ratio) ** 2)).max(axis=0),
        "run": np.maximum(run, 0),
        "lately": table(past.shares(3, 1)).max(axis=0),
        "always": table(past.shares(80, 2)).max(axis=0),
        "certain": np.maximum(least_share(table(counted), changes).max(axis=0), 0),
        "reverse": table(past.weight).max(axis=0) / (habits.total[files] + 2),
    }
    strongest = np.append(past.sources, -1)[(share + streak).argmax(axis=0)]
    return pairs, np.where(pairs["best_source"] > 0, strongest, -1), streak.any(axis=0)


def _belonging(habits: FileStats, past: _Past, files: Array) -> Array:
    """How much of each file's own recent company is in the change."""
    commits, file, later = habits.timeline.commits_of.gather(files, 20)
    met, commit, _ = habits.timeline.files_of.gather(commits)
    inside = np.bincount(commit, past.is_source[met], len(commits)) / np.maximum(habits.size[commits] - 1, 1)
    weight = halved(later, 8)
    return np.bincount(file, weight * inside, len(files)) / (np.bincount(file, weight, len(files)) + 1)


def _similar_commits(habits: FileStats, past: _Past, size: int) -> tuple[dict[str, Array], dict[str, float]]:
    """What past commits that resemble the whole change also held, for every file."""
    commits, shared = np.unique(past.commit, return_counts=True)
    files, commit, _ = habits.timeline.files_of.gather(commits)
    others, age = habits.size[commits] - shared, habits.age[commits]
    likeness, fresh = (shared / (size + others)) ** 2, halved(age, 1500)
    holds_all = shared == size
    supersets = fresh * holds_all * halved(np.cumsum(holds_all[::-1])[::-1], 8)

    def vote(weight: Array, total: float) -> Array:
        return np.bincount(files, weight[commit], len(habits.total)) / total

    ballots = {
        "similar": (fresh * likeness, 0.1),
        "very_similar": (fresh * likeness**2, 0.02),
        "newly_similar": (halved(age, 100) * likeness, 0.1),
        "superset": (supersets, 1),
    }
    votes = {name: vote(weight, weight.sum() + prior) for name, (weight, prior) in ballots.items()}
    seen = supersets.sum() + 1
    votes["completes"] = vote(supersets * (others == 1), seen)
    return votes, {"exact": supersets[others == 0].sum() / seen, "seen": np.log(seen)}


def _kinship(habits: FileStats, traits: Array) -> dict[str, Array]:
    """For every file, what ties it to the change even if they share no commit."""
    namesake, counterpart, family = np.zeros((3, len(habits.total)))
    for stem, is_test in set(map(tuple, traits[:, [names.STEM, names.IS_TEST]].tolist())):
        files = np.flatnonzero(habits.traits[:, names.STEM] == stem)
        namesake[files] = rarity = max(len(files) - 1, 1) ** -0.5
        counterpart[files[habits.traits[files, names.IS_TEST] != is_test]] = rarity
    for each in set(traits[:, names.FAMILY].tolist()):
        files, shares = habits.family(each)
        family[files] = np.maximum(family[files], shares)
    return {"namesake": namesake, "counterpart": counterpart, "family": family}


def _likeness(changed: Array, candidates: Array) -> dict[str, Array]:
    ours, theirs = changed[:, None, :], candidates[None, :, :]
    same, words = (ours == theirs).max(axis=0), names.overlap(ours, theirs).max(axis=0)
    return {
        "same_folder": same[:, names.FOLDER],
        "same_extension": same[:, names.EXTENSION],
        "name_words": words[:, names.NAME_WORDS],
        "path_words": words[:, names.PATH_WORDS],
        "is_test": candidates[:, names.IS_TEST],
        "is_prose": candidates[:, names.IS_PROSE],
    }


def _whole_change(habits: FileStats, past: _Past, traits: Array, size: int) -> dict[str, float]:
    """What tells whether a change like this one is usually complete."""
    sources, known = past.sources, max(len(past.sources), 1)
    # The weights never saw a larger change.
    capped = min(size, _MOST_NAMED)
    tests = traits[:, names.IS_TEST].sum() / capped
    within = np.bincount(past.visit, ~past.is_source[past.met], len(past.commit)) == 0
    contained = past.by_source(past.shares(16, 1) * within)
    return {
        "contained": np.sqrt(contained.sum() / known),
        "least_contained": np.sqrt(contained.min(initial=0.5)),
        "smallness": 1 / capped,
        "size": np.log(capped),
        "new_files": 1 - len(sources) / min(size, _MOST_SOURCES),
        "sources_alone": habits.alone[sources].sum() / known,
        "least_alone": habits.alone[sources].min(initial=0.5),
        "sources_activity": np.log1p(habits.recent[sources]).sum() / known,
        "sources_company": habits.company[sources].sum() / known,
        "tests": tests,
        "any_test": tests > 0,
        "prose": traits[:, names.IS_PROSE].sum() / capped,
    }
