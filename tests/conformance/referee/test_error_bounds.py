"""The error bounds of leaf values."""

import numpy as np
import pytest

from boostcheck.referee.gradient_statistics import build_gradient_statistics
from boostref.algorithms.xgboost.objective import Regularization


@pytest.mark.parametrize(
    ("hessian", "regularization", "is_bounded"),
    [
        (1e-16, Regularization(), False),
        (1e-16, Regularization(reg_lambda=1.0), True),
        (1e-16, Regularization(max_delta_step=1.0), True),
        (0.25, Regularization(), True),
    ],
)
def test_leaf_value_is_unbounded_only_if_its_denominator_may_be_zero(
    hessian, regularization, is_bounded
):
    gradients, hessians, errors = (np.array([[value]]) for value in (1.0, hessian, 1e-6))
    statistics = build_gradient_statistics(
        gradients, hessians, errors, errors, regularization, "float64"
    )
    [error] = statistics.compute_value_errors(statistics.sum_rows([0]))
    assert np.isfinite(error) == is_bounded
