"""AdaBoost's final scores or labels, at whatever round count and rate its adapter supports.

Three features of -1 or +1 each agree with the label independently, so the exponential loss is a
product over the features. A stump's alpha is then the distance of its feature's coefficient from
the optimum. The data is symmetric in the labels, so every kind of stump makes the same choice.
"""

from itertools import product

import numpy as np

from boostcheck.assertions.evidence import (
    Expectation,
    assert_predictions,
    get_supported_params,
    make_group_indices,
)
from boostcheck.assertions.grid_boosting import compute_round_tolerance
from boostcheck.contract import Array
from boostcheck.contract.algorithms import ADABOOST
from boostcheck.contract.cases import define_case
from boostcheck.datasets.generator import make_rng
from boostcheck.implementation.estimator import Estimator
from boostcheck.probing.conventions import detect_candidate_options

ODDS = np.array([3, 4, 2])
"""For each feature, the number of rows that agree with it for each row that does not."""
SIGNS = np.array(list(product((1.0, -1.0), repeat=4)))


def compute_coefficients(round_count: int, learning_rate: float) -> tuple[Array, float, float]:
    """Return each feature's coefficient, the sum of the alphas, and the tolerance of a score."""
    optimum = np.log(ODDS) / 2
    distances, alpha_sum = optimum.copy(), 0.0
    tolerance, tie_error = compute_round_tolerance(round_count, optimum.sum()), 0.0
    for _ in range(round_count):
        second, best = np.argsort(np.abs(distances))[-2:]
        alpha = learning_rate * distances[best]
        # A near-tie only reorders the rounds, so it matters only in the last.
        is_tied = abs(distances[best]) - abs(distances[second]) < tolerance
        tie_error = 4 * abs(alpha) if is_tied else 0.0
        distances[best] -= alpha
        alpha_sum += abs(alpha)
    return optimum - distances, alpha_sum, tolerance + tie_error


@define_case("adaboost.score/evidence-independent-features", algorithms=ADABOOST)
def test_final_vote_matches_closed_form(estimator: Estimator) -> None:
    """Scores or labels that ignore the targets, the round count or the learning rate."""
    params = get_supported_params(estimator, n_estimators=5, learning_rate=0.75)
    if params["learning_rate"] >= 2:
        estimator.raise_unsupported_error("requires learning_rate < 2", "learning_rate < 2")
    rows = SIGNS[make_group_indices(np.where(SIGNS[:, 1:] > 0, ODDS, 1).prod(axis=1))]
    coefficients, alpha_sum, tolerance = compute_coefficients(*params.values())
    scales = {"half": 1, "whole": 2, "normalised": 1 / alpha_sum}
    scales["normalised_doubled"] = 2 / alpha_sum
    summary = f"after {params['n_estimators']} rounds on three independent features, the "
    # A guessed stump has the correct labels with probability 1/6, hence 8 fits.
    for seed, sign in enumerate((1, -1) * 4):
        rows = make_rng(seed).permutation(rows)
        y, X = rows[:, 0], rows[:, :1] * rows[:, 1:]
        model, scores = estimator.fit(X, sign * y, **params), sign * X @ coefficients
        if model.has_output("raw"):
            expectations = [
                Expectation(scales[option] * scores, 2 * scales[option] * tolerance)
                for option in detect_candidate_options(estimator, "adaboost_score")
            ]
            assert_predictions(model, expectations, summary + "scores are incorrect")
            if sign == -1:
                return
        else:  # A tolerance of 2 accepts either label.
            labels = Expectation(np.sign(scores), 2.0 * (abs(scores) <= tolerance))
            assert_predictions(model, [labels], summary + "labels are incorrect", method="labels")
