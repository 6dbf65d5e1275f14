"""The data set generator: `generate_problem` builds a seeded synthetic TrainingProblem.

Features are multiples of 1/4, on both sides of zero. The target increases with a noisy sum of one
V-shaped function for each feature, and the last feature has the largest coefficient. Every value is
exact in float32, and a seed gives the same data under every version of numpy.

>>> problem = generate_problem(0, row_count=8, feature_count=2, class_count=2)
>>> problem.X.shape, sorted(set(problem.y.tolist()))
((8, 2), [0.0, 1.0])

A check derives a variant with `dataclasses.replace` and the methods of TrainingProblem. An input
that is designed by hand for one defect is written in its case.
"""

from dataclasses import replace

import numpy as np

from boostcheck.contract import Array
from boostcheck.datasets.problems import TrainingProblem, supports_regression
from boostcheck.implementation.estimator import Estimator


def generate_problem(
    seed: int,
    *,
    supported_by: Estimator | None = None,
    row_count: int = 41,
    feature_count: int = 3,
    level_count: int = 24,
    class_count: int | None = None,
    with_ties: bool = False,
    weighted: bool = False,
    missing_fraction: float = 0.0,
) -> TrainingProblem:
    """Return a synthetic regression or classification problem.

    Args:
        seed: Determines every random value.
        supported_by: The estimator whose capabilities select the default `class_count`.
        row_count: The number of rows.
        feature_count: The number of features.
        level_count: The number of values that each feature is drawn from.
        class_count: The number of classes, or 0 for regression. The default is 0, or 2 if
            `supported_by` cannot fit a regression.
        with_ties: Make equal gains frequent: targets and weights are small integers, and with
            three or more features the first duplicates the second.
        weighted: Add `sample_weight` to the required parameters.
        missing_fraction: The probability that a feature value is NaN.
    """
    if class_count is None:
        class_count = 0 if supported_by is None or supports_regression(supported_by) else 2
    rng = make_rng(seed)
    levels = rng.randint(level_count, size=(row_count, feature_count))
    if with_ties and feature_count > 2:
        levels[:, 0] = levels[:, 1]
    effects = np.abs(levels / level_count - rng.uniform(0.2, 0.8, feature_count))
    signal = effects @ np.geomspace(0.3, 1, feature_count) + 0.3 * rng.uniform(size=row_count)
    ranks = np.argsort(np.argsort(signal.round(9), kind="stable"), kind="stable") / row_count
    if class_count or with_ties:
        y = np.floor(ranks**1.3 * (class_count or 4))
    else:
        y = np.round(4096 * (20 * ranks**2 + rng.uniform(size=row_count))) / 4096 - 3
    X = (levels - level_count // 3) / 4
    X[rng.uniform(size=X.shape) < missing_fraction] = np.nan
    problem = TrainingProblem(X, y, is_classification=class_count > 0)
    if not weighted:
        return problem
    weights = (
        rng.randint(1, 4, row_count) if with_ties else rng.randint(256, 2560, row_count) / 1024
    )
    return problem.with_required_params(sample_weight=weights.astype(np.float64))


def assign_classes(problem: TrainingProblem, class_count: int) -> TrainingProblem:
    """Replace the targets by classes in the same order. Each has a row, and class 0 the most."""
    row_count = len(problem.y)
    ranks = np.argsort(np.argsort(problem.y, kind="stable"), kind="stable")
    skewed_classes = class_count * ranks * (2 * row_count + ranks) // (3 * row_count**2)
    classes = np.maximum(np.minimum(skewed_classes, ranks), class_count - row_count + ranks)
    return replace(problem, y=classes.astype(np.float64), is_classification=True)


def generate_query_rows() -> Array:
    """Return 30 rows for a default problem, with feature values that are not in its data."""
    return generate_problem(50, row_count=30).X + 1 / 32


def make_rng(seed: int) -> np.random.RandomState:
    """Return the only numpy generator whose stream is guaranteed to be stable across versions."""
    return np.random.RandomState(seed)
