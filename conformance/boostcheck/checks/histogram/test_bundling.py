"""Exclusive feature bundling, through predictions and through `feature_bundles`."""

from typing import Any

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boostcheck.assertions.outputs import assert_output
from boostcheck.contract import Array
from boostcheck.contract.algorithms import HISTOGRAM
from boostcheck.contract.cases import define_case, define_case_param
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError

FEATURE_BUNDLES = ("feature_bundles",)


def make_exclusive_features(default_value: float = 0.0) -> Array:
    """Return 36 rows of 4 features, which differ from `default_value` in disjoint 6-row blocks."""
    X = np.full((36, 4), default_value)
    for feature, values in enumerate([(1, 1, 1), (1, 2, 3), (-2, -1, 1), (-3, -3, 2)]):
        X[6 * feature : 6 * feature + 6, feature] += np.repeat(values, 2)
    return X


@pytest.mark.parametrize(
    "X",
    [
        define_case_param(
            f"histogram.bundling/{name}", X, algorithms=HISTOGRAM, description=description
        )
        for name, X, description in [
            (
                "exclusive-columns",
                make_exclusive_features(),
                "The bin ranges of bundled features overlap, or negative values are dropped.",
            ),
            (
                "common-value-is-not-zero",
                make_exclusive_features(default_value=2.0),
                "Bundling assumes that a feature's most frequent value is zero.",
            ),
            (
                "two-conflicts",
                np.vstack([make_exclusive_features(), [1, 2, 0, 0], [0, 0, -1, 2]]),
                "Conflicting features are bundled, and one value overwrites the other.",
            ),
        ]
    ],
)
def test_bundling_preserves_all_splits(estimator: Estimator, X: Array) -> None:
    """Distinct rows have distinct targets, and the targets of adjacent bins differ widely."""
    group_indices = np.unique(X, axis=0, return_inverse=True)[1].ravel()
    y = (group_indices * 5 % 13.0) ** 2 + group_indices / 4
    summary = "with sparse features and max_depth=None, the scores do not equal the targets"
    assert_output(estimator.fit(X, y), X, y, summary)
    for feature in range(X.shape[1]):
        for value in np.unique(X[:, feature])[:-1]:
            y = 6.0 * (X[:, feature] > value)
            summary = f"the stump does not select the split x{feature} <= {value:g}"
            assert_output(estimator.fit(X, y, max_depth=1), X, y, summary)


def request_valid_bundles(estimator: Estimator, X: Array) -> Any:
    """Return the result of `feature_bundles`, verified to be disjoint and free of conflicts."""
    bundles = estimator.call_component(X=X)
    is_nested = isinstance(bundles, list) and all(isinstance(bundle, list) for bundle in bundles)
    features = [feature for bundle in bundles for feature in bundle] if is_nested else [None]
    are_indices = all(type(feature) is int and 0 <= feature < X.shape[1] for feature in features)
    if not are_indices or len(set(features)) < len(features):
        summary = f"feature_bundles must return disjoint lists of indices below {X.shape[1]}"
        raise MismatchError(summary, method="call", actual=bundles)
    for bundle in bundles:
        if len(conflicts := np.flatnonzero((X[:, bundle] != 0).sum(axis=1) > 1)):
            summary = f"the bundle {bundle} has more than one nonzero feature in row {conflicts[0]}"
            raise MismatchError(summary, method="call", actual=bundles)
    return bundles


@define_case("histogram.bundling/only-exclusive-columns", algorithms=FEATURE_BUNDLES)
def test_only_exclusive_features_are_bundled(estimator: Estimator) -> None:
    """No features are bundled, or conflicts are tested against only one feature of a bundle."""
    X = make_exclusive_features()
    bundles = request_valid_bundles(estimator, X)
    if all(len(bundle) < 2 for bundle in bundles):
        summary = "feature_bundles returns no bundle of 2 or more of 4 mutually exclusive features"
        raise MismatchError(summary, method="call", actual=bundles)
    for first, second in ((0, 1), (0, 3), (1, 2), (2, 3)):
        conflicting_row = np.eye(4)[first] + np.eye(4)[second]
        request_valid_bundles(estimator, np.vstack([X, np.eye(4)[[0, 0]], conflicting_row]))


@define_case("histogram.bundling/explore", algorithms=FEATURE_BUNDLES, explore=True)
def test_bundles_have_no_conflicts_on_generated_rows(estimator: Estimator) -> None:
    """For some sparse matrix, a bundle contains conflicting features."""

    @settings(deadline=None, database=None)
    @given(st.lists(st.sets(st.integers(0, 5), max_size=2), min_size=1, max_size=12))
    def run_example(nonzero_sets: list[set[int]]) -> None:
        rows = [[feature in nonzero for feature in range(6)] for nonzero in nonzero_sets]
        request_valid_bundles(estimator, np.vstack([rows, np.zeros((len(rows) + 1, 6))]))

    run_example()
