"""Find the split candidates that a search never selects."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from boostcheck.contract.algorithms import BINNED
from boostcheck.datasets.problems import supports_regression
from boostcheck.diagnosis.experiments.finding import Finding
from boostcheck.implementation.estimator import Estimator
from boostcheck.probing.limits import (
    can_split_groups,
    fit_stump,
    measure_child_sizes,
    predict_outputs,
)

SEARCH_CLAUSES = ("tree.best-split", "tree.keeps-splitting", "adaboost.stump")
GROUP_SIZE = 32


def check_thresholds(estimator: Estimator) -> Iterator[Finding]:
    """Put the only step of y at each threshold of a feature with 4 values, and then with 6."""
    patterns = [
        [can_split_groups(estimator, (GROUP_SIZE,) * count, index) for index in range(1, count)]
        for count in (4, 6)
    ]
    if side := _find_skipped_side(patterns):
        yield Finding(
            f"the {side} threshold of a feature is never evaluated",
            "a stump finds a step of y at every other threshold",
            SEARCH_CLAUSES,
        )


def check_features(estimator: Estimator) -> Iterator[Finding]:
    """Make y depend on each single feature of 3, and then of 4."""

    def can_split_feature(feature_count: int, feature: int) -> bool:
        bits = np.array(list(product((0.0, 1.0), repeat=feature_count)) * 4)
        X = np.vstack([2 * bits, 2 * bits + 1])
        model = fit_stump(estimator, X, X[:, feature] > 1, not supports_regression(estimator))
        rows = [np.zeros(feature_count), 3 * np.eye(feature_count)[feature]]
        return bool(np.ptp(predict_outputs(model, rows)))

    patterns = [[can_split_feature(count, index) for index in range(count)] for count in (3, 4)]
    if side := _find_skipped_side(patterns):
        yield Finding(
            f"the {side} feature is never searched",
            "a stump finds a step of y in every other feature",
            SEARCH_CLAUSES,
        )


def _find_skipped_side(patterns: list[list[bool]]) -> str | None:
    """Return "first" or "last" if that entry is the only False one of every pattern."""
    for side, index in (("first", 0), ("last", -1)):
        if all(not pattern[index] and pattern.count(False) == 1 for pattern in patterns):
            return side
    return None


def check_child_sizes(estimator: Estimator) -> Iterator[Finding]:
    """Measure the smallest child on each side, for each of three values of min_samples_leaf."""
    limits = [limit for limit in (1, 2, 5) if estimator.supports_value("min_samples_leaf", limit)]
    if limits == [1] and estimator.algorithm in BINNED:
        return  # A bin may hold a rare value together with its neighbor.
    excess_counts = {}
    for limit in limits:
        sizes = measure_child_sizes(estimator, min_samples_leaf=limit)
        # A lost first or last row also makes one child smaller, but depends on the row order.
        if sizes is None or sizes != measure_child_sizes(
            estimator, min_samples_leaf=limit, is_descending=True
        ):
            return
        excess_counts[limit] = (sizes[0] - limit, sizes[1] - limit)
    clauses = (*SEARCH_CLAUSES, "tree.min-samples-leaf")
    for excess, side, child in (((0, 1), "last", "right"), ((1, 0), "first", "left")):
        if set(excess_counts.values()) == {excess}:
            yield Finding(
                f"the {side} threshold that min_samples_leaf allows is never evaluated",
                f"only the {child} child needs min_samples_leaf + 1 rows",
                clauses,
            )
    if excess_counts.get(2) == excess_counts.get(5) == (1, 1):
        yield Finding(
            "a leaf needs more than min_samples_leaf rows",
            "the smallest leaves have 3 and 6 rows for min_samples_leaf=2 and 5",
            ("tree.min-samples-leaf",),
        )


def check_zero_error_split(estimator: Estimator) -> Iterator[Finding]:
    """Fit a step of y without noise, and with noise that does not change any gain."""

    def can_split_step(step: float, noise: float) -> bool:
        x = np.repeat([1.0, 2, 3, 4], GROUP_SIZE)
        y = step * (x > 2) + np.resize([noise, -noise], len(x))
        return bool(np.ptp(predict_outputs(fit_stump(estimator, x, y), [2, 3])))

    if all(not can_split_step(step, 0) and can_split_step(step, 0.5) for step in (4.0, 64.0)):
        yield Finding(
            "a split that leaves zero error in both children is rejected",
            "a step of y is split only after noise is added",
            (*SEARCH_CLAUSES, "tree.threshold", "tree.max-depth"),
            {"task": "regression"} if estimator.traits.is_single_tree else {},
        )
