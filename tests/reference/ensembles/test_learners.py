"""The stump's constant hypotheses, and the linear learners on scaled weights and large problems."""

import math
import tracemalloc
from functools import partial

import numpy as np
import pytest

import boostref
from boostref.algorithms.learners import newton_method

FOUR_ROWS, FOUR_LABELS = [[0], [1], [2], [3]], [0, 0, 1, 1]
REGULARIZED_LEARNERS = [boostref.logistic_regression, boostref.linear_svm]


@pytest.mark.parametrize("pattern", ["+++---+++", "---+++---", "+-+", "++-++-+++", "-+--+-+--"])
def test_adaboost_fits_any_labels_on_one_feature(pattern):
    X, y = [[value] for value in range(len(pattern))], list(pattern)
    assert boostref.adaboost(X, y, n_estimators=200).predict(X).tolist() == y


def test_constant_stump_is_selected_only_for_lower_error():
    X, y = [[0], [1], [2]], [1, 0, 1]
    assert boostref.stump(X, y, sample_weight=[2, 1, 2]).predict(X).tolist() == [1, 1, 1]
    assert boostref.stump(X, y).predict(X).tolist() == [1, 0, 0]


@pytest.mark.parametrize("weight", [0.2499, 0.25, 0.2501])
def test_weights_that_sum_to_one_are_not_rescaled(weight):
    weights = [weight] * 4
    logistic = boostref.logistic_regression(FOUR_ROWS, FOUR_LABELS, sample_weight=weights)
    assert logistic.predict_proba([[3]])[0, 1] == pytest.approx(0.640, abs=5e-4)
    # The outer rows are on the margin at slope 2/3, and the inner rows violate it.
    svm = boostref.linear_svm(FOUR_ROWS, FOUR_LABELS, sample_weight=weights)
    assert svm.predict_raw([[3]]) == pytest.approx([1.0], abs=1e-6)


@pytest.mark.parametrize("learner", REGULARIZED_LEARNERS)
def test_scaling_the_weights_equals_scaling_c(learner):
    weights = np.array([0.1, 0.2, 0.3, 0.4])
    actual = learner(FOUR_ROWS, FOUR_LABELS, sample_weight=weights)
    expected = learner(FOUR_ROWS, FOUR_LABELS, sample_weight=weights * 8, C=1 / 8)
    assert actual.predict_raw(FOUR_ROWS) == pytest.approx(expected.predict_raw(FOUR_ROWS))


@pytest.mark.parametrize("learner", REGULARIZED_LEARNERS)
def test_first_adaboost_round_equals_unweighted_fit(learner):
    learner = partial(learner, C=0.1)
    actual = boostref.adaboost(FOUR_ROWS, FOUR_LABELS, learner=learner).estimators[0]
    expected = learner(FOUR_ROWS, FOUR_LABELS)
    assert actual.predict_raw(FOUR_ROWS) == pytest.approx(expected.predict_raw(FOUR_ROWS))


@pytest.mark.slow
def test_underdetermined_least_squares_uses_first_independent_columns():
    rng = np.random.default_rng(0)
    X, y, queries = rng.normal(size=(60, 600)), rng.normal(size=60), rng.normal(size=(5, 600))
    intercept, *slopes = np.linalg.solve(np.column_stack([np.ones(60), X[:, :59]]), y)
    expected = intercept + queries[:, :59] @ slopes
    for copy_count in (1, 2):
        model = boostref.linear_regression(np.tile(X, (copy_count, 1)), np.tile(y, copy_count))
        assert model.predict(queries) == pytest.approx(expected, abs=1e-9)


@pytest.fixture
def factorized_sizes(monkeypatch):
    """Record the size of each matrix that is factorized, since the cost is cubic in it."""
    sizes, factorize = [], newton_method.factorize_cholesky

    def record_size(lower_triangle):
        sizes.append(len(lower_triangle))
        return factorize(lower_triangle)

    monkeypatch.setattr(newton_method, "factorize_cholesky", record_size)
    return sizes


@pytest.mark.parametrize(
    ("row_count", "feature_count", "class_count"), [(20, 200, 2), (20, 200, 4), (78, 6, 26)]
)
def test_high_dimensional_logistic_regression_reaches_stationary_point(
    row_count, feature_count, class_count, factorized_sizes
):
    X = np.random.default_rng(1).normal(size=(row_count, feature_count))
    y = np.arange(row_count) % class_count
    model = boostref.logistic_regression(X, y)
    residuals = (np.eye(class_count)[y] - model.predict_proba(X))[:, class_count == 2 :]
    scores = model.predict_raw(np.eye(feature_count + 1, feature_count))
    slopes = (scores[:-1] - scores[-1]).reshape(feature_count, -1)
    assert slopes == pytest.approx(X.T @ residuals, abs=1e-10)
    assert residuals.sum(axis=0) == pytest.approx(0, abs=1e-10)
    assert max(factorized_sizes) <= min(row_count, feature_count) + 1


def test_high_dimensional_svm_maximizes_margin(factorized_sizes):
    """Nearly orthogonal rows are all support vectors, so the dual is a linear system."""
    rng = np.random.default_rng(2)
    X, queries = rng.normal(size=(12, 300)), rng.normal(size=(5, 300))
    signs = np.array([1.0, -1.0, -1.0] * 4)
    system = np.block([[X @ X.T, np.ones((12, 1))], [np.ones(12), 0]])
    *multipliers, intercept = np.linalg.solve(system, [*signs, 0])
    assert all(0 < multiplier < 1 for multiplier in multipliers * signs)
    expected = queries @ X.T @ multipliers + intercept
    assert boostref.linear_svm(X, signs).predict_raw(queries) == pytest.approx(expected, abs=1e-6)
    assert max(factorized_sizes) <= 13


def test_high_dimensional_constant_features_predict_class_priors():
    model = boostref.logistic_regression([[5] * 9] * 3, [0, 1, 1])
    assert model.predict_raw([[0] * 9]) == pytest.approx([math.log(2)])


@pytest.mark.slow
def test_default_stacking_supports_26_classes(factorized_sizes):
    y = np.arange(200) % 26
    X = y[:, None] + np.random.default_rng(3).normal(scale=0.05, size=(200, 2))
    assert boostref.stacking(X, y, task="classification").predict(X).tolist() == y.tolist()
    assert max(factorized_sizes) <= 3 * 26 + 1


def test_logistic_regression_memory_is_linear_in_class_count():
    def measure_peak_bytes(class_count):
        X, y = [[row / 80] for row in range(80)], [row % class_count for row in range(80)]
        tracemalloc.start()
        try:
            boostref.logistic_regression(X, y)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert measure_peak_bytes(40) < 5 * measure_peak_bytes(10)
