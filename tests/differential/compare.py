"""Replay the first difference between two models, to determine whether it is a tie."""

import math

import numpy as np

from boostref.algorithms.xgboost.objective import Regularization, compute_structure_score


def compute_derivatives(problem, scores, output, softmax_factor=1.0):
    """Return the weighted gradients and hessians of column `output` of the 2-D `scores`."""
    weights = np.ones(len(scores)) if problem.sample_weight is None else problem.sample_weight
    if problem.task == "regression":
        return weights * (scores[:, 0] - problem.y), weights
    if problem.task == "binary":
        probabilities = 1 / (1 + np.exp(-scores[:, 0]))
        return weights * (probabilities - problem.y), weights * probabilities * (1 - probabilities)
    exponentials = np.exp(scores - scores.max(axis=1, keepdims=True))
    probabilities = exponentials[:, output] / exponentials.sum(axis=1)
    gradients = weights * (probabilities - (problem.y == output))
    return gradients, weights * softmax_factor * probabilities * (1 - probabilities)


def is_gain_tie(difference, gradients, hessians, relative, **penalties):
    """Return whether both models reach the same objective, to the tolerance `relative`.

    `penalties` are fields of `Regularization`. A node that is not split saves `gamma`.
    """
    regularization = Regularization(**penalties)

    def compute_leaf_score(rows):
        sums = math.fsum(gradients[rows]), math.fsum(hessians[rows])
        return compute_structure_score(*sums, regularization)

    def compute_objective(left_rows):
        if left_rows is None:
            return compute_leaf_score(difference.rows) - regularization.gamma
        right_rows = np.setdiff1d(difference.rows, left_rows)
        return compute_leaf_score(left_rows) + compute_leaf_score(right_rows)

    if difference.expected_left_rows is None and difference.actual_left_rows is None:
        return False
    actual, expected = map(
        compute_objective, (difference.expected_left_rows, difference.actual_left_rows)
    )
    return math.isclose(actual, expected, rel_tol=relative)
