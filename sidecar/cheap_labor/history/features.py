"""The model's inputs: the files that a change might lack (candidates), each described by numbers.

A source is a changed file that history knows. weights.json lists the features in the order made here.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cheap_labor.history import path_traits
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


def describe(stats: FileStats, changed: Sequence[str]) -> Candidates:
    """The candidates for a change. `changed` is sorted, and holds at least one path and none twice."""
    numbers = stats.table.numbers
    known = np.array([numbers[path] for path in changed if path in numbers], np.int64)
    past = _SourceCommits(stats, known[np.argsort(-stats.recent[known], kind="stable")[:_MOST_SOURCES]])
    traits = path_traits.traits(changed[:_MOST_NAMED])
    votes, precedent = _similar_commits(stats, past, len(changed))
    name_similarity = _name_similarity(stats, traits)

    # A rough score picks the few files that are worth describing.
    candidate_score = (
        past.by_file(past.shares(16, 2)) + votes["similar"] + 0.3 * (sum(name_similarity.values()))
    )
    candidate_score += 0.3 * stats.popularity[1]
    candidate_score[known] = 0
    files = np.flatnonzero(candidate_score > 0)
    files = files[np.argsort(-candidate_score[files], kind="stable")[:CANDIDATES]]

    pairs, sources, unbroken = _pairs(stats, past, files, len(changed))
    shares = {name: each[files] for name, each in (votes | name_similarity).items()} | pairs
    shares["belongs"] = _belonging(stats, past, files)
    shares |= {f"popularity_{span}": each[files] for span, each in enumerate(stats.popularity)}
    roots = {name: np.sqrt(share) for name, share in shares.items()}
    features: dict[str, Array | float] = {**roots, **_path_likeness(traits, stats.traits[files])}
    for name in ("any_source", "similar"):
        features[f"best_{name}"] = best = roots[name].max(initial=0)
        features[f"relative_{name}"] = roots[name] / (best + 0.01)
    features |= {
        "odds": np.log((shares["completes"] + 0.02) / (precedent["exact"] + 0.02)),
        "doubt": np.log(1.01 - shares["any_source"]),
        "same_size_doubt": np.log(1.01 - shares["same_size"]),
        "commits_since_change": np.log(stats.commits_since_change[files]),
        "alone": stats.alone[files],
        "activity": np.log1p(stats.total[files]),
        "mean_log_commit_size": stats.mean_log_commit_size[files],
    }
    features |= precedent | _whole_change(stats, past, traits, len(changed))
    return Candidates(files, features, sources, unbroken)


class _SourceCommits:
    """The latest commits of the sources, as two sets of parallel arrays.

    A row is one source in one commit: `commit`, `source`, `weight`, and `later`, which counts that
    source's newer commits. An entry is one file of a row's commit: `entry_file` and `entry_row`.
    """

    def __init__(self, stats: FileStats, sources: Array) -> None:
        self.stats = stats
        self.sources = sources
        depth = min(_DEEPEST, max(STREAK, _COMMITS_READ // max(len(sources), 1)))
        self.commit, self.source, self.later = stats.table.commits_of.gather(sources, depth)
        self.entry_file, self.entry_row, _ = stats.table.files_of.gather(self.commit)
        self.weight = stats.weight[self.commit]
        self.is_source = np.zeros(len(stats.total), bool)
        self.is_source[sources] = True

    def by_source(self, row_values: Array) -> Array:
        return np.bincount(self.source, row_values, len(self.sources))

    def by_file(self, row_values: Array) -> Array:
        return np.bincount(self.entry_file, row_values[self.entry_row], len(self.stats.total))

    def shares(self, half_life: float, prior: float, weight: Array | None = None) -> Array:
        """Each row's share of its source's past. `prior` stands for commits that weren't seen."""
        weight = (self.weight if weight is None else weight) * halved(self.later, half_life)
        share: Array = weight / (self.by_source(weight)[self.source] + prior)
        return share


def _pairs(
    stats: FileStats, past: _SourceCommits, files: Array, size: int
) -> tuple[dict[str, Array], Array, Array]:
    """How often each file came along with the changed files, taken one at a time."""
    column = np.full(len(stats.total), -1)
    column[files] = np.arange(len(files))
    wanted = np.flatnonzero(column[past.entry_file] >= 0)
    rows = past.entry_row[wanted]
    cells = past.source[rows] * len(files) + column[past.entry_file[wanted]]
    shape = max(len(past.sources), 1), len(files)

    def by_pair(row_values: Array) -> Array:
        return np.bincount(cells, row_values[rows], shape[0] * shape[1]).reshape(shape)

    share = by_pair(past.shares(16, 2))
    counted = halved(past.later, 24)
    changes = np.resize(past.by_source(counted), shape[0])[:, None] + 1e-6
    streak = by_pair(past.later < STREAK) == STREAK
    ratio = stats.size[past.commit] / (min(size, _MOST_NAMED) + 0.5)
    # Halves add up to 1 - 2**-n over an unbroken run of n commits.
    run = -np.log2(1 + 1e-9 - by_pair(halved(past.later + 1, 1)).max(axis=0))
    pairs = {
        "any_source": 1 - np.prod(1 - share, axis=0),
        "mean_source": share.mean(axis=0),
        "best_source": share.max(axis=0),
        "weakest_source": share.min(axis=0),
        "same_size": by_pair(past.shares(16, 1, np.minimum(ratio, 1 / ratio) ** 2)).max(axis=0),
        "run": np.maximum(run, 0),
        "lately": by_pair(past.shares(3, 1)).max(axis=0),
        "always": by_pair(past.shares(80, 2)).max(axis=0),
        "certain": np.maximum(least_share(by_pair(counted), changes).max(axis=0), 0),
        "reverse": by_pair(past.weight).max(axis=0) / (stats.total[files] + 2),
    }
    strongest = np.append(past.sources, -1)[(share + streak).argmax(axis=0)]
    return pairs, np.where(pairs["best_source"] > 0, strongest, -1), streak.any(axis=0)


def _belonging(stats: FileStats, past: _SourceCommits, files: Array) -> Array:
    """For each file, the share of the other files in its recent commits that are in the change."""
    commits, file, later = stats.table.commits_of.gather(files, 20)
    others, commit, _ = stats.table.files_of.gather(commits)
    inside = np.bincount(commit, past.is_source[others], len(commits)) / np.maximum(
        stats.size[commits] - 1, 1
    )
    weight = halved(later, 8)
    return np.bincount(file, weight * inside, len(files)) / (np.bincount(file, weight, len(files)) + 1)


def _similar_commits(
    stats: FileStats, past: _SourceCommits, size: int
) -> tuple[dict[str, Array], dict[str, float]]:
    """What past commits that resemble the whole change also held, for every file."""
    commits, shared = np.unique(past.commit, return_counts=True)
    files, commit, _ = stats.table.files_of.gather(commits)
    others, age = stats.size[commits] - shared, stats.age[commits]
    likeness, fresh = (shared / (size + others)) ** 2, halved(age, 1500)
    holds_all = shared == size
    supersets = fresh * holds_all * halved(np.cumsum(holds_all[::-1])[::-1], 8)

    def vote(weight: Array, total: float) -> Array:
        return np.bincount(files, weight[commit], len(stats.total)) / total

    weights_and_priors = {
        "similar": (fresh * likeness, 0.1),
        "very_similar": (fresh * likeness**2, 0.02),
        "newly_similar": (halved(age, 100) * likeness, 0.1),
        "superset": (supersets, 1),
    }
    votes = {name: vote(weight, weight.sum() + prior) for name, (weight, prior) in weights_and_priors.items()}
    seen = supersets.sum() + 1
    votes["completes"] = vote(supersets * (others == 1), seen)
    return votes, {"exact": supersets[others == 0].sum() / seen, "seen": np.log(seen)}


def _name_similarity(stats: FileStats, traits: Array) -> dict[str, Array]:
    """For every file, what ties it to the change even if they share no commit."""
    namesake, counterpart, family = np.zeros((3, len(stats.total)))
    for stem, is_test in set(map(tuple, traits[:, [path_traits.STEM, path_traits.IS_TEST]].tolist())):
        files = np.flatnonzero(stats.traits[:, path_traits.STEM] == stem)
        namesake[files] = rarity = max(len(files) - 1, 1) ** -0.5
        counterpart[files[stats.traits[files, path_traits.IS_TEST] != is_test]] = rarity
    for each in set(traits[:, path_traits.FAMILY].tolist()):
        files, shares = stats.family(each)
        family[files] = np.maximum(family[files], shares)
    return {"namesake": namesake, "counterpart": counterpart, "family": family}


def _path_likeness(changed: Array, candidates: Array) -> dict[str, Array]:
    """How much each candidate's path is like that of the nearest changed file."""
    ours, theirs = changed[:, None, :], candidates[None, :, :]
    same, words = (ours == theirs).max(axis=0), path_traits.overlap(ours, theirs).max(axis=0)
    return {
        "same_folder": same[:, path_traits.FOLDER],
        "same_extension": same[:, path_traits.EXTENSION],
        "name_words": words[:, path_traits.NAME_WORDS],
        "path_words": words[:, path_traits.PATH_WORDS],
        "is_test": candidates[:, path_traits.IS_TEST],
        "is_prose": candidates[:, path_traits.IS_PROSE],
    }


def _whole_change(stats: FileStats, past: _SourceCommits, traits: Array, size: int) -> dict[str, float]:
    """What tells whether a change like this one is usually complete."""
    sources, known = past.sources, max(len(past.sources), 1)
    # The weights never saw a larger change.
    capped = min(size, _MOST_NAMED)
    tests = traits[:, path_traits.IS_TEST].sum() / capped
    within = np.bincount(past.entry_row, ~past.is_source[past.entry_file], len(past.commit)) == 0
    contained = past.by_source(past.shares(16, 1) * within)
    return {
        "contained": np.sqrt(contained.sum() / known),
        "least_contained": np.sqrt(contained.min(initial=0.5)),
        "smallness": 1 / capped,
        "size": np.log(capped),
        "new_files": 1 - len(sources) / min(size, _MOST_SOURCES),
        "sources_alone": stats.alone[sources].sum() / known,
        "least_alone": stats.alone[sources].min(initial=0.5),
        "sources_activity": np.log1p(stats.recent[sources]).sum() / known,
        "sources_mean_log_commit_size": stats.mean_log_commit_size[sources].sum() / known,
        "tests": tests,
        "any_test": tests > 0,
        "prose": traits[:, path_traits.IS_PROSE].sum() / capped,
    }
