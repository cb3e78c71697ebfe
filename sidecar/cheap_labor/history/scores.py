"""Turns features into probabilities and alarms, with the weights that `scripts/fit-weights` wrote."""

import functools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cheap_labor.history import features
from cheap_labor.history.advice import Alarm
from cheap_labor.history.file_stats import FileStats
from cheap_labor.history.journal import Array

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


@dataclass(frozen=True)
class Thresholds:
    warn: float
    strict: float

    def alarm(self, probability: float) -> Alarm:
        if probability > self.strict:
            return "strict"
        return "warn" if probability > self.warn else "none"


@dataclass(frozen=True, eq=False)
class Weights:
    """A logistic model with one small hidden layer. No repository's thresholds are below `floor`."""

    inputs: Array  # a row for each feature: its own weight, then its weight in each hidden unit
    biases: Array
    outputs: Array
    floor: Thresholds

    def probabilities(self, matrix: Array) -> Array:
        sums = matrix @ self.inputs + self.biases
        logits = sums[..., 0] + np.maximum(sums[..., 1:], 0) @ self.outputs
        probabilities: Array = 1 / (1 + np.exp(-np.maximum(logits, -50)))
        return probabilities


def shipped_weights() -> Weights:
    return load_weights(WEIGHTS_FILE)


@functools.cache
def load_weights(path: Path) -> Weights:
    stored = json.loads(path.read_bytes())
    inputs = np.array(list(stored["inputs"].values()))
    return Weights(
        inputs, np.array(stored["biases"]), np.array(stored["outputs"]), Thresholds(**stored["floor"])
    )


def score(stats: FileStats, weights: Weights, changed: Sequence[str]) -> tuple[features.Candidates, Array]:
    candidates = features.describe(stats, changed)
    return candidates, weights.probabilities(candidates.matrix())
