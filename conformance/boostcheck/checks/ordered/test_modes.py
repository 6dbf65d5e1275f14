"""The boosting modes and split scores of ordered boosting, and its final leaf values."""

from typing import Any

import numpy as np
import pytest

from boostcheck.assertions.ordered import parametrize_modes
from boostcheck.assertions.outputs import assert_output
from boostcheck.contract import tolerances
from boostcheck.contract.algorithms import ORDERED
from boostcheck.contract.cases import define_case, define_case_param
from boostcheck.datasets.grids import make_sign_grid
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.conventions import detect_candidate_options
from boostcheck.probing.precision import compute_score_tolerance
from boostcheck.vectors.loading import Vector, load_vectors

VECTORS = [
    define_case_param(
        vector.id, vector, algorithms=vector.algorithms, description=vector.description
    )
    for vector in load_vectors()
    if vector.has_mode_parameter
]


@pytest.mark.parametrize("vector", VECTORS)
def test_mode_matches_exact_solution(estimator: Estimator, vector: Vector) -> None:
    if "split_score" in vector.params and not estimator.supports_value("split_score", "cosine"):
        estimator.raise_unsupported_error(
            'needs split_score="cosine"', missing_capability="split_score"
        )
    (expected,) = vector.variants[0].outputs
    model = estimator.fit(vector.X, vector.y, **vector.params)
    summary = "the predictions differ from the exact solution"
    assert_output(model, vector.queries, expected.get_scores(), summary)


@define_case("ordered.cosine-score/a-cut-that-proposes-nothing", algorithms=ORDERED)
def test_cosine_score_of_zero_leaves_is_zero(estimator: Estimator) -> None:
    """A split with all-zero leaves scores 0 / 0, which is an error or outranks a small score."""
    X = make_sign_grid(2, repeat_count=16)
    y = X[:, 1] / 64
    reg_lambda = estimator.get_nearest_value("reg_lambda", 0.0)
    assert_output(
        estimator.fit(X, y, max_depth=1, split_score="cosine", reg_lambda=reg_lambda),
        X,
        y * 32 / (32 + reg_lambda),
        'with split_score="cosine", the stump does not split on x1',
        lines=["the targets sum to 0 in both children of x0; x1 separates them exactly"],
    )


def assert_outlier_is_not_selected(
    estimator: Estimator, min_count: int, attempt_count: int, **params: Any
) -> None:
    """Assert that at least `min_count` of `attempt_count` stumps split on feature 1.

    Feature 0 isolates one outlier. Feature 1 is informative, with half the plain-mode gain. No
    preceding row predicts the outlier, so it does not contribute to the score of feature 0. A
    correct implementation selects feature 0 only if the outlier is among the first few rows, which
    has a probability below 0.2. A categorical feature 2 has equal mean targets in its categories.
    """
    row_indices, count = np.arange(120), 0
    for attempt in range(attempt_count):
        X = np.column_stack([0 * row_indices, row_indices % 2, row_indices // 2 % 3])
        y = 2.0 * X[:, 1] - 1
        outlier_index = 70 + 5 * attempt % 49
        X[outlier_index, 0], y[outlier_index] = 1, 16
        feature_count = 3 if "categorical" in params else 2
        model = estimator.fit(
            X[:, :feature_count],
            y - y.mean(),
            max_depth=1,
            reg_lambda=estimator.get_nearest_value("reg_lambda", 0.0),
            random_state=estimator.get_nearest_value("random_state", attempt),
            **params,
        )
        query = np.array([[0, 0, 0], [0, 1, 0]])[:, :feature_count]
        low_score, high_score = model.predict_raw(query)
        count += high_score - low_score > 1
        if count >= min_count:
            return
    raise MismatchError(
        f'with mode="{params["mode"]}", {count} of {attempt_count} stumps split on the informative '
        f"feature x1; expected at least {min_count}",
        query=query,
        actual=[low_score, high_score],
        lines=["x0 isolates one outlier with target 16; x1 separates the targets -1 and +1"],
    )


@parametrize_modes("lone-outlier", "A row is scored against a leaf value fitted to its own target.")
def test_split_score_excludes_target_of_scored_row(estimator: Estimator, mode: str) -> None:
    """Nine consecutive splits on the outlier have a probability below 1e-6."""
    assert_outlier_is_not_selected(estimator, 1, 9, mode=mode)


@parametrize_modes("with-statistics", "The mode is ignored if a feature has target statistics.")
def test_mode_applies_with_target_statistics(estimator: Estimator, mode: str) -> None:
    """Nine consecutive splits on the outlier have a probability below 1e-6."""
    assert_outlier_is_not_selected(estimator, 1, 9, mode=mode, categorical=[2])


@parametrize_modes("with-subsample", "The mode is ignored if rows are sampled.")
def test_mode_applies_with_subsample(estimator: Estimator, mode: str) -> None:
    """Plain mode selects feature 1 only if the sample omits the outlier, one time in 20.

    Fewer than 5 of 18 such splits have a probability below 1e-6 for a correct implementation.
    """
    assert_outlier_is_not_selected(estimator, 5, 18, mode=mode, subsample=0.95)


@parametrize_modes(
    "all-rows",
    "The final model uses the leaf values of a supporting model.",
    clause="ordered.final-leaves",
)
def test_final_leaf_values_use_all_rows(estimator: Estimator, mode: str) -> None:
    x = np.arange(48) % 2
    y = 16 * x - 8 + np.repeat(np.linspace(-0.25, 0.25, 24), 2)
    reg_lambda = estimator.get_nearest_value("reg_lambda", 1.0)
    model = estimator.fit(
        x, y, mode=mode, max_depth=1, n_estimators=3, learning_rate=0.25, reg_lambda=reg_lambda
    )
    expected_score = 8 * (1 - (1 - 0.25 * 24 / (24 + reg_lambda)) ** 3)
    assert_output(
        model,
        [0, 1],
        [-expected_score, expected_score],
        f'with mode="{mode}", the leaf values differ from those of mode="plain"',
        lines=[f"each round adds 0.25 * 24 / (24 + {reg_lambda:g}) of the residual from -8 or 8"],
    )


@define_case("ordered.final-leaves/ordered-clear-levels", algorithms=ORDERED)
def test_ordered_mode_applies_boosting_parameters(estimator: Estimator) -> None:
    """In ordered mode, the base score, depth, round count or learning rate is incorrect.

    Features 2 and 1 have by far the highest scores at the two levels of every tree, for any row
    order. The exception is a 64-row prefix that omits one of the four leaves: probability 4e-8.
    """
    X = make_sign_grid(3, repeat_count=64)
    leaf_means = 2 + X[:, 1:] @ [8, 16]
    learning_rate = estimator.get_nearest_value("learning_rate", 0.125)
    reg_lambda = estimator.get_nearest_value("reg_lambda", 1.0)
    if learning_rate > 0.25:  # The residuals of later rounds would not determine the splits.
        estimator.raise_unsupported_error(
            "needs learning_rate=0.125", missing_capability="learning_rate"
        )
    params = {"n_estimators": 3, "learning_rate": learning_rate, "reg_lambda": reg_lambda}
    model = estimator.fit(X, leaf_means + X[:, 0] / 4, mode="ordered", max_depth=2, **params)
    residual_fraction = (1 - learning_rate * 128 / (128 + reg_lambda)) ** 3
    expected_from_mean, expected_from_zero = (
        leaf_means[:8] - residual_fraction * (leaf_means[:8] - base_score) for base_score in (2, 0)
    )
    actual = model.predict_raw(X[:8])
    if "zero" in detect_candidate_options(estimator, "start") and tolerances.is_close(
        actual, expected_from_zero, compute_score_tolerance(model, leaf_means)
    ):
        return
    assert_output(
        model,
        X[:8],
        expected_from_mean,
        'with mode="ordered", the scores do not match 3 trees that split on x2 and x1',
        lines=[
            f"from base score 2, each round adds {learning_rate:g} * 128 / (128 + {reg_lambda:g}) "
            "of the residual"
        ],
    )
