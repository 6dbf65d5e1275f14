"""Histogram split search and histogram subtraction must give the splits of exact search.

Where the expected scores equal the targets, the tree size is the minimum that fits them.
"""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boostcheck.assertions.outputs import assert_output, compute_float32_tolerance
from boostcheck.contract import Array, tolerances
from boostcheck.contract.algorithms import HISTOGRAM
from boostcheck.contract.cases import define_case, define_case_param
from boostcheck.datasets.limits import get_tree_size_params
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.precision import compute_tolerance

SIBLING_HISTOGRAMS = ("sibling_histograms",)

type BinnedRow = tuple[int, int, int, bool]
"""A row's bin index, gradient and hessian, and whether it is in the left child."""


@pytest.mark.parametrize(
    "variant",
    [
        define_case_param(
            f"histogram.subtraction/{name}",
            variant,
            algorithms=HISTOGRAM,
            description="The larger child gets the histogram of its parent or sibling, "
            "or stale hessians.",
        )
        for name, variant in {
            "larger-child-left": ([1, 1, 1, 1], False),
            "larger-child-right": ([-1, -1, -1, -1], False),
            "weighted-zigzag": ([1, -1, 1, -1], True),
        }.items()
    ],
)
def test_repeated_subtraction_preserves_splits(
    estimator: Estimator, variant: tuple[list[int], bool]
) -> None:
    """Each level splits the previous level's larger child at the top quartile of one feature."""
    signs, is_weighted = variant
    grid = np.array(list(product([1.0, 2, 3, 4], repeat=4)))
    X = grid * signs
    y = np.select([grid[:, feature] == 4 for feature in (2, 0, 3, 1)], [512, -128, 32, -8])
    weights = 1 + grid.sum(axis=1) % 3 if is_weighted else None
    model = estimator.fit(X, y, sample_weight=weights, **get_tree_size_params(estimator, 4, 5))
    assert_output(model, X, y, "depths 0 to 3 do not split on features 2, 0, 3 and 1 in that order")


def assert_sibling_histograms(estimator: Estimator, rows: list[BinnedRow]) -> None:
    bins, gradients, hessians, goes_left = (np.array(column) for column in zip(*rows))
    derivatives = {
        "gradients": gradients.astype(np.float64),
        "hessians": hessians.astype(np.float64),
    }
    result = estimator.call_component(
        bins=bins.tolist(), goes_left=goes_left.tolist(), **derivatives
    )
    is_pair = isinstance(result, list) and len(result) == 2
    for (index, in_child), name in product(enumerate([goes_left, ~goes_left]), derivatives):
        expected = np.bincount(bins, weights=derivatives[name] * in_child)
        actual = result[index].get(name) if is_pair and isinstance(result[index], dict) else None
        if not tolerances.is_close(actual, expected, compute_float32_tolerance(derivatives[name])):
            side = ("left", "right")[index]
            summary = f"the {side} child's {name} are not the per-bin sums over its rows"
            raise MismatchError(summary, method="call", expected=expected, actual=actual)


@define_case("histogram.subtraction/equals-direct-sums", algorithms=SIBLING_HISTOGRAMS)
def test_sibling_histograms_equal_direct_sums(estimator: Estimator) -> None:
    """The children are swapped, or the subtraction omits a bin."""
    for left_count in (3, 7, 11):
        rows = [
            (row * 3 % 5, 7 - row * row % 11, 1 + row % 4, row < left_count) for row in range(14)
        ]
        assert_sibling_histograms(estimator, rows)


@define_case("histogram.subtraction/explore", algorithms=SIBLING_HISTOGRAMS, explore=True)
def test_sibling_histograms_equal_direct_sums_on_generated_rows(estimator: Estimator) -> None:
    """For some partition of the rows, a child's histogram differs from the sums over its rows."""
    row = st.tuples(st.integers(0, 6), st.integers(-50, 50), st.integers(1, 9), st.booleans())

    @settings(deadline=None, database=None)
    @given(st.lists(row, max_size=30))
    def run_example(rows: list[BinnedRow]) -> None:
        assert_sibling_histograms(estimator, [(0, 1, 1, True), (1, -1, 1, False), *rows])

    run_example()


def assert_optimal_stump(estimator: Estimator, X: Array, y: Array) -> None:
    """Compare squared errors instead of scores, so that any of several tied splits passes."""
    left_masks = [column <= value for column in X.T for value in np.unique(column)[:-1]]
    errors = [y[left].var() * left.sum() + y[~left].var() * (~left).sum() for left in left_masks]
    expected = min([*errors, y.var() * len(y)])
    model = estimator.fit(X, y, max_depth=1)
    actual = float(((model.predict_raw(X) - y) ** 2).sum())
    if abs(actual - expected) > compute_tolerance(estimator, (y * y).sum()):
        raise MismatchError(
            f"the stump has squared error {actual:g}; exact search gives {expected:g}"
        )


@define_case("histogram.split/every-cut-between-bins", algorithms=HISTOGRAM)
def test_every_bin_threshold_is_evaluated(estimator: Estimator) -> None:
    """The scan skips the first or last threshold, one adjacent to zero, or the last feature."""
    x = np.arange(-4.0, 5)
    X = np.column_stack([x * x % 3, x])
    for threshold in x[:-1]:
        assert_optimal_stump(estimator, X, 6.0 * (x > threshold) + x % 2)


@define_case("histogram.split/bins-sum-hessians", algorithms=HISTOGRAM, clauses=["data.weights"])
def test_bins_accumulate_weighted_hessians(estimator: Estimator) -> None:
    """A bin's hessian sum is its row count, which is correct only without `sample_weight`."""
    values, y = np.repeat([1.0, 2, 3], 4), np.repeat([-3.0, 0, 9], 4)
    weights = np.repeat([8.0, 8, 2], 4)
    for x in (values, -values):
        assert_output(
            estimator.fit(x, y, max_depth=1, sample_weight=weights),
            x,
            np.repeat([-1.5, -1.5, 9], 4),
            "the stump does not minimize the weighted squared error",
            lines=["isolating y = 9 reduces the error by 784; isolating y = -3 reduces it by 410"],
        )


@define_case("histogram.split/explore", algorithms=HISTOGRAM, explore=True)
def test_stump_is_optimal_on_generated_rows(estimator: Estimator) -> None:
    """With one bin per value, some stump has a larger squared error than exact search gives."""

    @settings(deadline=None, database=None)
    @given(st.lists(st.tuples(*[st.integers(-6, 6)] * 3), min_size=2, max_size=25))
    def run_example(rows: list[tuple[int, int, int]]) -> None:
        table = np.array([(0, 0, 7), *rows], dtype=np.float64)
        assert_optimal_stump(estimator, table[:, :2], table[:, 2])

    run_example()
