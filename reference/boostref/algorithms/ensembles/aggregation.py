"""Aggregate the predictions of several base estimators for one row: averaging and voting.

These are the textbook rules. scikit-learn's `VotingRegressor` and `VotingClassifier` have all of
them except the absolute-majority vote.
"""

import math
import reprlib
from collections.abc import Hashable, Sequence

from boostref.algorithms.ensembles.base_estimator import is_distribution
from boostref.core.numerics import compute_weighted_mean, is_greater
from boostref.core.random import Generator
from boostref.core.types import Column, Vector
from boostref.validation import validate_parameters
from boostref.validation.columns import get_shape, read_values, to_floats
from boostref.validation.labels import read_labels
from boostref.validation.tables import read_table
from boostref.validation.targets import read_weights


def average(values: Vector, *, weights: Vector | None = None) -> float:
    """Return the simple or weighted average of numeric predictions.

    Clause voting.average: the simple average of T base estimators' predictions is their sum
    divided by T.

    Clause voting.weighted-average: the weighted average is the sum of each base estimator's weight
    times its prediction, with weights that are non-negative and sum to 1. Weights with another
    positive sum are divided by it, or rejected.

    >>> average([1, 2, 6]), average([1, 2, 6], weights=[0.5, 0.25, 0.25])
    (3.0, 2.5)

    Args:
        values: The prediction of each base estimator.
        weights: The weight of each base estimator; None is uniform.
    """
    estimator_weights = read_estimator_weights(weights, count_estimators(values, "values", ndim=1))
    predictions = to_floats(read_values(values, "values"), "values")
    if not all(map(math.isfinite, predictions)):
        raise ValueError(f"values must be finite, not {reprlib.repr(predictions)}")
    return compute_weighted_mean(predictions, estimator_weights)


@validate_parameters
def plurality_vote(
    votes: Vector, *, weights: Vector | None = None, random_state: int = 0
) -> Hashable:
    """Return the label with the most votes.

    Clause voting.plurality: the label with the most votes wins, however small its fraction.

    Clause voting.tie-break: if several labels have the most votes, each of them wins with the
    same probability, and no other label can. The same `random_state` gives the same winner.

    >>> plurality_vote(["cat", "dog", "cat", "emu", "fox"])
    'cat'

    Args:
        votes: The label that each base estimator predicts.
        weights: The weight of each base estimator; None is uniform.
        random_state: The seed of the tie-break.
    """
    fractions = compute_vote_fractions(votes, weights)
    return list(fractions)[find_plurality_index(list(fractions.values()), Generator(random_state))]


def majority_vote(votes: Vector, *, weights: Vector | None = None) -> Hashable | None:
    """Return the label with more than half of the votes, or None, which is never a valid label.

    Clause voting.majority: a label wins only with more than half of the votes; exactly half is
    not enough. Otherwise the row is rejected, with an output that cannot be a label.

    >>> majority_vote([0, 0, 1]), majority_vote([0, 0, 1, 2])
    (0, None)

    Args:
        votes: The label that each base estimator predicts.
        weights: The weight of each base estimator; None is uniform.
    """
    fractions = compute_vote_fractions(votes, weights)
    index = find_majority_index(list(fractions.values()))
    return None if index is None else list(fractions)[index]


def soft_vote(probabilities: Vector, *, weights: Vector | None = None) -> Column:
    """Return the average probability of each class.

    Clause voting.soft: each class's probability is the average, weighted if weights are given,
    of the base estimators' probabilities for it. The predicted label is a class of highest average.

    >>> soft_vote([[0.5, 0.5], [1.0, 0.0]])
    [0.75, 0.25]

    Args:
        probabilities: One list of class probabilities for each base estimator.
        weights: The weight of each base estimator; None is uniform.
    """
    estimator_count = count_estimators(probabilities, "probabilities", ndim=2)
    estimator_weights = read_estimator_weights(weights, estimator_count)
    outputs = [to_floats(row, "probabilities") for row in read_table(probabilities).read_rows()]
    if not all(map(is_distribution, outputs)):
        raise ValueError(
            "probabilities must be non-negative and sum to 1 for each estimator, not "
            f"{reprlib.repr(outputs)}"
        )
    return average_outputs(outputs, estimator_weights)


def count_estimators(predictions: Vector, name: str, ndim: int) -> int:
    """Return the length of the argument `name`, which must be non-empty with `ndim` dimensions."""
    shape = get_shape(predictions)
    if len(shape) != ndim or 0 in shape:
        expected = "one value" if ndim == 1 else "one list of the same length"
        raise ValueError(f"{name} must contain {expected} for each estimator, not shape {shape}")
    return shape[0]


def read_estimator_weights(weights: Vector | None, estimator_count: int) -> Column:
    """Validate `weights` for `estimator_count` base estimators, and normalize them to sum to 1."""
    if weights is not None and get_shape(weights) != (estimator_count,):
        raise ValueError(
            "weights must contain one number for each of the "
            f"{estimator_count} estimators, not shape "
            f"{get_shape(weights)}"
        )
    estimator_weights = read_weights(weights, "weights", estimator_count)
    total_weight = math.fsum(estimator_weights)
    return [weight / total_weight for weight in estimator_weights]


def compute_vote_fractions(votes: Vector, weights: Vector | None) -> dict[Hashable, float]:
    """Return each label's fraction of `votes`, under `weights`.

    Clause voting.weighted-vote: with weights, each base estimator's vote counts as its weight, both
    towards a label's votes and towards the total of which a majority is more than half.
    """
    estimator_weights = read_estimator_weights(weights, count_estimators(votes, "votes", ndim=1))
    labels = read_labels(votes, "votes", len(estimator_weights))
    fractions: dict[Hashable, float] = {}
    for label, weight in zip(labels, estimator_weights):
        fractions[label] = fractions.get(label, 0.0) + weight
    return fractions


def find_plurality_index(fractions: Column, rng: Generator) -> int:
    """Return the index of the largest of `fractions`. `rng` breaks a tie uniformly."""
    max_fraction = max(fractions)
    tied_indices = [
        index for index, fraction in enumerate(fractions) if not is_greater(max_fraction, fraction)
    ]
    return tied_indices[rng.draw_index(len(tied_indices))]


def find_majority_index(fractions: Column) -> int | None:
    """Return the index of the one of `fractions` that exceeds 1/2, or None."""
    for index, fraction in enumerate(fractions):
        if is_greater(fraction, 0.5):
            return index
    return None


def average_outputs(outputs: Sequence[Column], estimator_weights: Sequence[float]) -> Column:
    """Return the elementwise mean of `outputs`, under `estimator_weights`."""
    return [compute_weighted_mean(values, estimator_weights) for values in zip(*outputs)]
