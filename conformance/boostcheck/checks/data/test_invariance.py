"""Permutations of rows and columns, and increasing feature transforms, must not change a model."""

import numpy as np

from boostcheck.assertions import invariance
from boostcheck.contract.algorithms import (
    REPLAYABLE,
    TREES,
)
from boostcheck.contract.cases import define_case
from boostcheck.datasets.generator import generate_problem
from boostcheck.implementation.estimator import Estimator


@define_case("data.feature-order/row-order", algorithms=REPLAYABLE)
def test_model_is_row_order_invariant(estimator: Estimator) -> None:
    """A search that depends on the row order, such as one that splits between equal values."""
    problem = generate_problem(44, supported_by=estimator, level_count=6)
    for order in (np.argsort(problem.y, kind="stable"), np.arange(len(problem.y))[::-1]):
        invariance.assert_row_order_invariance(estimator, problem, order)


@define_case("data.feature-order/order-of-many-rows", algorithms=REPLAYABLE)
def test_large_fit_is_row_order_invariant(estimator: Estimator) -> None:
    """Rows that are ignored beyond some index, or in a final partial block."""
    problem = generate_problem(
        48, supported_by=estimator, row_count=1103, feature_count=1, level_count=6
    )
    problem = problem.with_preferred_params(n_estimators=1, max_depth=1)
    invariance.assert_row_order_invariance(estimator, problem, np.argsort(problem.y, kind="stable"))


@define_case("data.feature-order/row-order-of-classes", algorithms=TREES)
def test_class_indices_are_row_order_invariant(estimator: Estimator) -> None:
    """Classes that are indexed in order of first occurrence."""
    problem = generate_problem(45, class_count=3).with_preferred_params(n_estimators=2, max_depth=2)
    ascending = problem.select_rows(np.argsort(problem.y, kind="stable"))
    invariance.assert_row_order_invariance(estimator, ascending, np.arange(len(problem.y))[::-1])


@define_case("data.feature-order/column-order", algorithms=REPLAYABLE)
def test_model_is_column_order_invariant(estimator: Estimator) -> None:
    """A search that skips the first or last column, or does not reset its sums between columns."""
    problem = generate_problem(46, supported_by=estimator, feature_count=4)
    for order in ([3, 0, 1, 2], [2, 3, 1, 0]):
        X = problem.X[:, order]
        invariance.assert_feature_transform_invariance(
            estimator, problem, X, "reordering the columns"
        )


@define_case("data.feature-order/increasing-change", algorithms=REPLAYABLE)
def test_model_is_invariant_to_increasing_transforms(estimator: Estimator) -> None:
    """Thresholds that are rounded or evenly spaced, or that fail on negative or large values."""
    problem = generate_problem(47, supported_by=estimator)
    transforms = {
        "raising 2 to the power of each feature": 2 ** (4 * problem.X),
        "subtracting 100 from each feature": problem.X - 100,
        "dividing each feature by 2**14": problem.X / 2**14,
        "multiplying each feature by 2**80": problem.X * 2.0**80,
    }
    for description, X in transforms.items():
        invariance.assert_feature_transform_invariance(estimator, problem, X, description)
