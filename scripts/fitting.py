"""What `fit-weights` and `fit-diff-weights` share: examples, the optimiser, and their output."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from cheap_labor.base.errors import UserError
from cheap_labor.git.gateway import Git
from cheap_labor.history.journal import EMPTY, Journal
from cheap_labor.history.scores import Thresholds, Weights

HIDDEN_UNITS, EPOCHS, BATCH, STEP = 24, 5, 128, 0.01

# Probabilities are for a world in which one change in four lacks a file.
COMPLETE_WEIGHT = 3


@dataclass
class Examples:
    """A row for each trial in one repository, and a column for each candidate."""

    names: list[str]
    matrices: np.ndarray
    real: np.ndarray  # false for the padding of a trial with few candidates
    hidden: np.ndarray
    citable: np.ndarray
    settled: np.ndarray  # it alarms whatever its probability
    complete: np.ndarray
    weights: np.ndarray


def read_journal(git: Git) -> Journal:
    head = git.commit_id("HEAD")
    if head is None:
        raise UserError(f"{git.folder} has no commits.")
    return EMPTY.up_to(git, head)


def padded(column: np.ndarray, length: int) -> np.ndarray:
    full = np.zeros((length, *column.shape[1:]), column.dtype)
    full[: len(column)] = column
    return full


def fit(examples: list[Examples], decay: float) -> Weights:
    """Minimises the weighted log loss with Adam, from a fixed seed."""
    matrices, real, hidden, weights = (
        np.concatenate([getattr(each, name) for each in examples])
        for name in ("matrices", "real", "hidden", "weights")
    )
    sample = matrices[::20][real[::20]].astype(float)
    mean, spread = sample.mean(axis=0).astype("f"), sample.std(axis=0).astype("f") + 0.01
    random = np.random.default_rng(0)
    inputs = random.normal(0, 0.5 / len(mean) ** 0.5, (len(mean), 1 + HIDDEN_UNITS)).astype("f")
    biases = np.array([-5] + [0] * HIDDEN_UNITS, "f")
    outputs = random.normal(0, 0.1, HIDDEN_UNITS).astype("f")
    parameters = inputs, biases, outputs
    moments = [(np.zeros_like(each), np.zeros_like(each)) for each in parameters]

    order = np.concatenate([random.permutation(len(matrices)) for _ in range(EPOCHS)])
    batches = np.array_split(order, max(len(order) // BATCH, 1))
    for step, batch in enumerate(batches, 1):
        rows = (matrices[batch].reshape(-1, len(mean)).astype("f") - mean) / spread
        sums = rows @ inputs + biases
        units = np.maximum(sums[:, 1:], 0)
        predicted = 1 / (1 + np.exp(-np.maximum(sums[:, 0] + units @ outputs, -50)))
        share = (real[batch] * weights[batch, None] / weights[batch].sum()).astype("f")
        error = (predicted - hidden[batch].ravel()) * share.ravel()
        slopes = np.column_stack([error, np.outer(error, outputs) * (units > 0)])
        gradients = rows.T @ slopes + decay * inputs, slopes.sum(axis=0), error @ units + decay * outputs
        for parameter, gradient, (first, second) in zip(parameters, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            direction = first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.99**step)) + 1e-8)
            parameter -= STEP * (1 - step / len(batches)) * direction

    unscaled = inputs / spread[:, None], biases - (mean / spread) @ inputs, outputs
    return Weights(*(each.astype(float).round(4) for each in unscaled), Thresholds(0, 0))


def write(weights: Weights, names: list[str], fitted_on: list[str], path: Path) -> None:
    rows = ",\n".join(
        f'    "{name}": {row}' for name, row in zip(names, weights.inputs.tolist(), strict=True)
    )
    rest = {
        "fittedOn": fitted_on,
        "floor": asdict(weights.floor),
        "biases": weights.biases.tolist(),
        "outputs": weights.outputs.tolist(),
    }
    lines = "".join(f'  "{key}": {json.dumps(value)},\n' for key, value in rest.items())
    path.write_text(f'{{\n{lines}  "inputs": {{\n{rows}\n  }}\n}}\n')


def print_table(results: dict[str, dict[str, float]]) -> None:
    print(f"{'%':44}", *(f"{name[:8]:>8}" for name in [*results, "mean"]))
    for column in dict.fromkeys(column for each in results.values() for column in each):
        values = [100 * each.get(column, np.nan) for each in results.values()]
        print(f"{column:44}", *(f"{value:8.1f}" for value in [*values, np.nanmean(values)]))
