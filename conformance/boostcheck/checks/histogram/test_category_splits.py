"""Categorical splits. The optimal partition is found by exhaustive search, in exact arithmetic.

Every case has at least six categories, because libraries often use one-vs-rest splits for fewer.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from boostcheck.assertions.outputs import assert_output
from boostcheck.contract.algorithms import HISTOGRAM
from boostcheck.contract.cases import define_case, define_case_param
from boostcheck.datasets.limits import get_tree_size_params
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.precision import compute_score_tolerance


class Category(NamedTuple):
    """`row_count` identical rows, each with this target and weight."""

    target: int
    row_count: int
    weight: int = 1

    @property
    def total_weight(self) -> int:
        return self.row_count * self.weight


class Partition(NamedTuple):
    """A binary partition of the category codes. `scores` is indexed by code."""

    squared_error: Fraction
    scores: list[Fraction]
    left_codes: set[int]


def make_categories(
    targets: list[int], row_counts: list[int], weights: list[int] | None = None
) -> list[Category]:
    return list(map(Category, targets, row_counts, weights or [1] * len(row_counts)))


def compute_mean_target(categories: Sequence[Category]) -> Fraction:
    target_sum = sum(category.target * category.total_weight for category in categories)
    return Fraction(target_sum, sum(category.total_weight for category in categories))


def evaluate_partition(categories: Sequence[Category], left_codes: set[int]) -> Partition:
    is_left = [code in left_codes for code in range(len(categories))]
    means = {
        side: compute_mean_target(
            [category for code, category in enumerate(categories) if is_left[code] == side]
        )
        for side in (False, True)
    }
    scores = [means[side] for side in is_left]
    errors = [
        category.total_weight * (category.target - score) ** 2
        for category, score in zip(categories, scores)
    ]
    return Partition(sum(errors, Fraction()), scores, left_codes)


def rank_partitions(categories: Sequence[Category]) -> list[Partition]:
    """Return every binary partition, in ascending order of squared error."""
    codes = range(1, len(categories))  # Code 0 is always in the right child.
    partitions = [
        evaluate_partition(categories, set(left_codes))
        for size in codes
        for left_codes in combinations(codes, size)
    ]
    return sorted(partitions, key=lambda partition: partition.squared_error)


def assert_optimal_partition(estimator: Estimator, categories: Sequence[Category]) -> None:
    best, second_best, *_ = rank_partitions(categories)
    targets, row_counts, weights = zip(*categories)
    codes = np.arange(len(categories))
    model = estimator.fit(
        np.repeat(codes, row_counts),
        np.repeat(targets, row_counts),
        max_depth=1,
        categorical=[0],
        sample_weight=np.repeat(weights, row_counts) if max(weights) > 1 else None,
    )
    assert_output(
        model,
        codes,
        [float(score) for score in best.scores],
        f"the stump does not split categories {sorted(best.left_codes)} from the others",
        lines=[
            f"that partition has squared error {float(best.squared_error):g}; "
            f"the second best has {float(second_best.squared_error):g}"
        ],
    )


STUMP_CASES = {
    "many-against-many": (
        make_categories([9, 1, 8, 0, 10, 2], [4, 4, 4, 4, 4, 4]),
        "Category codes are split as numeric values, or only one-vs-rest splits are evaluated.",
    ),
    "sorted-by-ratio": (
        make_categories([-1, -5, 2, -7, 3, 1], [24, 3, 24, 3, 4, 24]),
        "Categories are sorted by gradient sum or row count instead of G / H.",
    ),
    "few-low-categories": (
        make_categories([3, -40, -3, 4, -35, -4, 0], [20, 2, 30, 20, 2, 30, 10]),
        "The scan omits the half of the sorted categories with the lowest targets.",
    ),
    "few-high-categories": (
        make_categories([-3, 40, 3, -4, 35, 4, 0], [20, 2, 30, 20, 2, 30, 10]),
        "The scan omits the half of the sorted categories with the highest targets.",
    ),
    "sorted-with-weights": (
        make_categories([-9, 9, 0, -2, -8, 2], [12] * 6, [1, 1, 16, 16, 1, 1]),
        "Categories are sorted by G / row count instead of G / H.",
    ),
}


@pytest.mark.parametrize(
    "categories",
    [
        define_case_param(
            f"histogram.category-split/{name}",
            categories,
            algorithms=HISTOGRAM,
            description=description,
        )
        for name, (categories, description) in STUMP_CASES.items()
    ],
)
def test_stump_selects_optimal_partition(estimator: Estimator, categories: list[Category]) -> None:
    assert_optimal_partition(estimator, categories)


@define_case("histogram.category-split/sorted-at-each-node", algorithms=HISTOGRAM)
def test_categories_are_sorted_per_node(estimator: Estimator) -> None:
    """Categories are sorted once per data set or once per tree."""
    X = np.array([(group, code) for group in (1, 2) for code in range(6)] * 3)
    is_high = np.where(X[:, 0] == 1, np.isin(X[:, 1], [0, 2, 5]), np.isin(X[:, 1], [0, 3, 4]))
    y = 32.0 * X[:, 0] + np.where(X[:, 0] == 1, 8, 4) * is_high
    model = estimator.fit(X, y, categorical=[1], **get_tree_size_params(estimator, 2, 4))
    summary = "the root's children do not split on the category sets [0, 2, 5] and [0, 3, 4]"
    assert_output(model, X, y, summary)


@define_case("histogram.category-split/sorted-in-each-round", algorithms=HISTOGRAM)
def test_categories_are_sorted_per_round(estimator: Estimator) -> None:
    """Categories stay sorted by mean target after their gradients have changed."""
    codes = np.tile(np.arange(8), 3)
    y = 16.0 * np.isin(codes, [0, 3, 5, 6]) + 2 * np.isin(codes, [0, 2, 5, 7])
    model = estimator.fit(codes, y, n_estimators=2, max_depth=1, categorical=[0])
    summary = "rounds 1 and 2 do not split on the category sets [0, 3, 5, 6] and [0, 2, 5, 7]"
    assert_output(model, codes, y, summary)


@define_case("histogram.category-split/seventy-categories", algorithms=HISTOGRAM)
def test_category_count_can_exceed_64(estimator: Estimator) -> None:
    """A category set is stored in one machine word, so high codes are dropped or wrap around."""
    codes = np.tile(np.arange(70), 2)
    y = 8.0 * (codes % 3 == 0)
    model = estimator.fit(codes, y, max_depth=1, categorical=[0])
    assert_output(model, codes, y, "with 70 categories, the split is not code % 3 == 0")


@define_case("histogram.unseen-category/all-alike", algorithms=HISTOGRAM, allows_rejection=True)
def test_unseen_categories_have_equal_scores(estimator: Estimator) -> None:
    """An unseen category is mapped to the training category with the nearest code."""
    codes = np.tile([0, 4, 8, 12, 16, 20], 4)
    unseen_codes = [1, 3, 5, 7, 9, 11, 19, 21, 64]
    for target in (8.0, -8.0):  # The first and the last code take each side in turn.
        model = estimator.fit(codes, target * (codes % 8 == 0), max_depth=1, categorical=[0])
        scores = model.predict_raw(unseen_codes)
        if np.ptp(scores) > compute_score_tolerance(model):
            summary = f"the scores of unseen categories differ by {np.ptp(scores):g}; expected 0"
            raise MismatchError(summary, query=unseen_codes, actual=scores)


@define_case("histogram.category-split/explore", algorithms=HISTOGRAM, explore=True)
def test_partition_is_optimal_on_generated_categories(estimator: Estimator) -> None:
    """For some categories, the stump's partition does not minimize the squared error."""
    category_strategy = st.builds(Category, st.integers(-20, 20), st.integers(2, 8), st.just(1))

    @settings(deadline=None, database=None, max_examples=50)
    @given(
        st.lists(category_strategy, min_size=6, max_size=7, unique_by=lambda value: value.target)
    )
    def run_example(categories: list[Category]) -> None:
        best, second_best, *_ = rank_partitions(categories)
        assume(second_best.squared_error - best.squared_error > 1)  # Far above rounding error.
        assert_optimal_partition(estimator, categories)

    run_example()
