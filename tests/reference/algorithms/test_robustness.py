"""Extreme data gives a correct result or a clear error: never NaN, a crash or a wrong result."""

import math
import sys

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import boostref
from tests.reference.algorithms.training_functions import (
    BOOSTERS,
    CLASSIFIERS,
    INTERPOLATORS,
    REGRESSORS,
    parametrize_fit,
)

MAX_FLOAT = sys.float_info.max
BOUNDARY_VALUES = [
    0.0,
    5e-324,
    1e-323,
    1.0,
    math.nextafter(1.0, 2),
    MAX_FLOAT,
    math.nextafter(MAX_FLOAT, 0),
]
EXTREME_VALUES = [*BOUNDARY_VALUES, *(-value for value in BOUNDARY_VALUES), math.inf, -math.inf]
values = st.one_of(st.sampled_from(EXTREME_VALUES), st.floats(allow_nan=False))
targets = st.sampled_from([0.0, 1.0, -3.0, 1e-90, 1e9, 1e9 + 1, 1e100, -1e100])
weights = st.sampled_from([0.0, 1e-30, 1e-9, 1.0, 3.0, 1e30])


def apply_seed(test):
    return seed(0)(settings(max_examples=60, deadline=None, database=None)(test))


def make_table_strategy(feature_values, labels):
    return st.lists(
        st.tuples(st.tuples(feature_values, feature_values), labels, weights),
        min_size=1,
        max_size=8,
    )


@parametrize_fit(INTERPOLATORS)
@apply_seed
@given(st.lists(values, min_size=1, max_size=6, unique=True), st.sampled_from([0.0, 1e9]))
def test_distinct_feature_values_are_separable(fit, column, offset):
    X = [[value] for value in column]
    y = [offset + 2**row for row in range(len(column))]
    # Floats near 1e9 are 1.2e-7 apart; a base score and a leaf may each be off by one ulp.
    assert fit(X, y).predict(X).tolist() == pytest.approx(y, abs=3e-7, rel=0)


@parametrize_fit(INTERPOLATORS)
def test_small_target_difference_is_resolved_at_large_scale(fit):
    X, y = [[0], [1], [2], [3]], [0, 1, 1e9, 1e9 + 1]
    assert fit(X, y).predict(X).tolist() == pytest.approx(y, abs=3e-7, rel=0)


@parametrize_fit(REGRESSORS)
@apply_seed
@given(make_table_strategy(st.one_of(values, st.just(math.nan)), targets))
@pytest.mark.slow
def test_predictions_are_bounded_by_target_magnitude(fit, table):
    X, y, sample_weight = zip(*table)
    if not any(sample_weight):
        sample_weight = None
    predictions = fit(X, y, sample_weight=sample_weight).predict(X)
    assert np.all(np.abs(predictions) <= 2 * np.max(np.abs(y)))


@parametrize_fit(CLASSIFIERS)
@apply_seed
@given(make_table_strategy(values, st.integers(0, 2)))
@pytest.mark.slow
def test_classifier_returns_probabilities_or_raises_value_error(fit, table):
    X, y, sample_weight = zip(*table)
    try:
        probabilities = fit(X, y, sample_weight=sample_weight).predict_proba(X)
    except ValueError as error:
        reasons = ["zero for every row", "one class", "two classes", "requires an error below 0.5"]
        assert any(reason in str(error) for reason in reasons)  # noqa: PT017
    else:
        assert np.all(probabilities >= 0)
        assert probabilities.sum(axis=1) == pytest.approx(1)


@parametrize_fit(REGRESSORS)
@pytest.mark.parametrize(
    ("X", "y", "expected"),
    [
        ([[4.0]], [7.0], 7.0),
        ([[1], [2], [3]], [0.1, 0.1, 0.1], 0.1),
        ([[5, 5]] * 4, [0, 0, 2, 6], 2.0),
        ([[math.nan]] * 2, [1, 3], 2.0),
    ],
    ids=["one row", "constant target", "duplicate rows", "only missing values"],
)
def test_degenerate_data_predicts_mean(fit, X, y, expected):
    assert fit(X, y).predict(X).tolist() == pytest.approx([expected] * len(y), rel=1e-15)


@parametrize_fit(BOOSTERS)
@pytest.mark.parametrize("y", [[0, 0, 1, 1], [0, 1, 1, 2]])
def test_saturated_probabilities_are_finite_and_normalized(fit, y):
    X = [[0], [1], [2], [3]]
    model = fit(X, y, loss="log_loss", n_estimators=60, learning_rate=1000.0)
    assert np.isfinite(model.predict_raw(X)).all()
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)


@parametrize_fit(BOOSTERS)
def test_divergence_error_names_learning_rate(fit):
    with pytest.raises(ValueError, match=r"diverged .* learning_rate"):
        fit([[0], [1], [2], [3]], [0, 0, 8, 8], n_estimators=200, learning_rate=1e6)


@parametrize_fit(REGRESSORS)
@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_targets_with_overflowing_or_underflowing_squares_are_rejected(fit, size):
    with pytest.raises(ValueError, match=r"^y "):
        fit([[0], [1]], [0, size])


@pytest.mark.slow
def test_tree_deeper_than_recursion_limit_fits_and_predicts():
    # With alternating targets the best split always separates one row.
    X, y = [[row] for row in range(2100)], [row % 2 for row in range(2100)]
    model = boostref.decision_tree(X, y)
    depths = {0: 0}
    for node_index, node in enumerate(model.export_trees()["rounds"][0][0]):
        if "left" in node:
            depths[node["left"]] = depths[node["right"]] = depths[node_index] + 1
    assert max(depths.values()) > 2000
    assert model.predict(X).tolist() == y
