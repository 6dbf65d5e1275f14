"""Training data for the differential tests: seeded random problems, and real data sets."""

import json
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from boostcheck.paths import get_fixture_path
from boostref.core.random import Generator

TASKS = ("regression", "binary", "multiclass")
REAL_DATASETS = ("penguins", "penguin-mass", "diabetes", "breast_cancer", "wine", "iris")


@dataclass(frozen=True)
class Problem:
    """The differential test sets `params` and `rounds`. Labels and categories are 0..K-1."""

    X: np.ndarray
    y: np.ndarray
    task: str
    sample_weight: np.ndarray | None = None
    categorical: tuple[int, ...] = ()
    params: dict[str, Any] = field(default_factory=dict)
    rounds: int = 1

    @property
    def class_count(self):
        return int(self.y.max()) + 1

    @property
    def loss(self):
        return "squared_error" if self.task == "regression" else "log_loss"


class ProblemRng(Generator):
    """The reference's generator, whose draws cannot change with numpy's or Python's version."""

    def draw_choice(self, *options):
        return options[self.draw_index(len(options))]

    def draw_integer(self, minimum, maximum):
        return minimum + self.draw_index(maximum - minimum + 1)

    def draw_bernoulli(self, probability):
        return self.draw_uniform() < probability


def draw_random_problem(
    rng, *, task=None, rows=(30, 120), weighted=False, missing=False, discrete=False, categories=0
):
    """Draw a problem whose numbers are all exact in float32.

    `missing` puts NaN in some numeric columns, `discrete` gives some of them repeated values and
    many zeros, and `categories` is the number of categorical columns, which come last.
    """
    task = task or rng.draw_choice(*TASKS)
    row_count, numeric_count = rng.draw_integer(*rows), rng.draw_integer(2, 5)
    columns = [draw_numeric_column(rng, row_count, discrete) for _ in range(numeric_count)]
    signal = (
        np.array([0.5 * rng.draw_normal() for _ in range(row_count)]) + columns[0] * columns[1] / 2
    )
    for column in columns:
        signal += rng.draw_normal() * column
        if missing and rng.draw_bernoulli(0.7):
            column[[rng.draw_bernoulli(0.15) for _ in range(row_count)]] = math.nan
    for _ in range(categories):
        effects = np.array([rng.draw_normal() for _ in range(rng.draw_choice(2, 3, 5, 8, 14))])
        codes = [
            int(len(effects) * rng.draw_uniform() * rng.draw_uniform()) for _ in range(row_count)
        ]
        columns.append(np.array(codes, dtype=float))
        signal += effects[codes]
    if task == "regression":
        y = round_to_grid(signal + 3)
    else:
        ranks = np.argsort(np.argsort(signal, kind="stable"), kind="stable")
        class_count = 2 if task == "binary" else rng.draw_choice(3, 4)
        y = np.floor(class_count * (ranks / row_count) ** 1.25)
    weights = (
        round_to_grid([0.5 + 2 * rng.draw_uniform() for _ in range(row_count)])
        if weighted
        else None
    )
    categorical = tuple(range(numeric_count, len(columns)))
    return Problem(np.column_stack(columns), y, task, weights, categorical)


def draw_numeric_column(rng, row_count, discrete):
    values = round_to_grid([rng.draw_normal() for _ in range(row_count)])
    kind = (
        rng.draw_choice("continuous", "integer", "sparse", "clipped") if discrete else "continuous"
    )
    if kind == "integer":
        return np.round(2 * values) + 0.0
    if kind == "sparse":
        return np.where(values > 0.6, values, 0.0)
    return np.maximum(values, rng.draw_choice(-0.5, 0.75)) if kind == "clipped" else values


def round_to_grid(values):
    """Round to 2**-16, which also removes the last bits that differ between math libraries."""
    return np.round(np.asarray(values) * 2**16) / 2**16


def load_real_problem(name):
    """Load the penguins, with species or body mass as the target, or a scikit-learn data set."""
    if name.startswith("penguin"):
        return load_penguins("species" if name == "penguins" else "body_mass_g")
    from sklearn import datasets

    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    task = {"diabetes": "regression", "breast_cancer": "binary"}.get(name, "multiclass")
    return Problem(X.astype(float), y.astype(float), task)


def load_penguins(target):
    table = json.loads(get_fixture_path("penguins.json").read_text(encoding="utf-8"))
    rows = [row for row in table["rows"] if row[table["columns"].index(target)] is not None]
    columns = dict(zip(table["columns"], zip(*rows)))
    for name in table["categorical"]:
        levels = sorted(set(columns[name]) - {None})
        columns[name] = [None if cell is None else levels.index(cell) for cell in columns[name]]
    y = np.array(columns.pop(target), dtype=float)
    categorical = tuple(index for index, name in enumerate(columns) if name in table["categorical"])
    task = "multiclass" if target == "species" else "regression"
    return Problem(np.array(list(columns.values()), dtype=float).T, y, task, None, categorical)
