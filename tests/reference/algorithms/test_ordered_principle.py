"""Algorithm 1 of Prokhorenkova et al. (2018), against exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest

from boostref.algorithms.catboost.ordered_boosting import fit_ordered_models
from boostref.core.random import Generator


class MeanModel:
    """The learner that predicts the mean of its targets."""

    def __init__(self, X, y):
        self.mean = np.mean(y)

    def predict(self, X):
        return np.full(len(X), self.mean)


def compute_exact_prediction(targets, round_count):
    """With the mean as learner, every M_i is one number."""
    models = [Fraction(0)] * (len(targets) + 1)
    for _ in range(round_count):
        residuals = [target - model for target, model in zip(targets, models)]
        models[1:] = [models[size] + sum(residuals[:size]) / size for size in range(1, len(models))]
    return models[-1]


def test_exact_solver_matches_closed_form_values():
    # Round 1 gives M = 0, 6, 3, 5. The residuals are then 6, -6, 6, whose mean 2 is added to M_3.
    assert compute_exact_prediction([6, 0, 9], round_count=2) == 7


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("round_count", [1, 2, 4])
def test_each_residual_uses_prefix_model(seed, round_count):
    y = [6, 0, 9, 4, 20, 1]
    permuted_targets = Generator(seed).draw_permutation(y)
    model = fit_ordered_models([[0]] * len(y), y, round_count, MeanModel, seed)
    expected = compute_exact_prediction(permuted_targets, round_count)
    assert model.predict([[0]])[0] == pytest.approx(float(expected), rel=1e-13)
