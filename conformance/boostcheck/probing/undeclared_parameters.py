"""Detect the values that a booster uses for parameters that its adapter does not declare.

Any tree size, boosting mode and bin count is correct, so a detected value is recorded as fixed.
A probe changes the capabilities only on positive evidence.
"""

import contextlib
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boostcheck.contract import Array, get_parameters
from boostcheck.contract.algorithms import BINNED, BOOSTERS, NEWTON
from boostcheck.errors import InputRejectedError, Unsupported, WorkerCrashError, WorkerTimeoutError
from boostcheck.implementation.capabilities import FixedBins
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.probe_functions import fit_unregularized_model

TREE_SIZE_ROW_COUNT = 128
BIN_ROW_COUNT = 520
"""More than twice 256, so that typical bin counts put at least two rows in each bin."""

MIN_BIN_COUNTS = dict.fromkeys(BINNED, 2) | dict.fromkeys(NEWTON, 128)
"""Newton boosting is exact by default, so only a typical library bin count is accepted."""

PERMUTATION_COUNT = 12


def create_probed_estimator(implementation: Implementation, algorithm: str) -> Estimator:
    """Return an estimator whose capabilities include its undeclared parameters."""
    probe_undeclared_parameters(implementation, algorithm)
    return Estimator(implementation, algorithm)


def create_sibling_estimator(estimator: Estimator, algorithm: str) -> Estimator:
    """Return another function of the same implementation, which shares the call history."""
    sibling = create_probed_estimator(estimator.implementation, algorithm)
    sibling.calls = estimator.calls
    return sibling


def probe_undeclared_parameters(implementation: Implementation, algorithm: str) -> None:
    """Train the probe models of a booster, once, and add the results to its capabilities.

    Errors are ignored here: the cases raise them too, and report them.
    """
    capabilities = implementation.capabilities.get(algorithm)
    if algorithm not in BOOSTERS or capabilities is None or capabilities.is_probed:
        return
    implementation.capabilities[algorithm] = replace(capabilities, is_probed=True)
    estimator = Estimator(implementation, algorithm)
    for probe in (_probe_tree_size, _probe_mode, _probe_bins):
        with contextlib.suppress(
            Unsupported, InputRejectedError, WorkerCrashError, WorkerTimeoutError, MismatchError
        ):
            probe(estimator)


def _is_undeclared(estimator: Estimator, name: str) -> bool:
    """Return whether the algorithm has the parameter `name` and the adapter does not declare it."""
    capabilities = estimator.capabilities
    return name in get_parameters(estimator.algorithm) and not capabilities.is_declared(name)


def _update_capabilities(
    estimator: Estimator, name: str, profile_value: Any, **changes: Any
) -> None:
    estimator.implementation.capabilities[estimator.algorithm] = replace(
        estimator.capabilities, **changes
    )
    estimator.implementation.conventions[estimator.algorithm][f"fixed {name}"] = profile_value


def _record_fixed_value(estimator: Estimator, name: str, value: Any) -> None:
    _update_capabilities(
        estimator,
        name,
        value,
        allowed_values={**estimator.capabilities.allowed_values, name: [value]},
    )


def _probe_tree_size(estimator: Estimator) -> None:
    """With y = x every split halves its node, so the distinct scores count the leaves."""
    if any(map(estimator.capabilities.is_declared, ("max_depth", "max_leaf_nodes"))):
        return
    x = np.arange(TREE_SIZE_ROW_COUNT, dtype=np.float64)
    leaf_count = len(np.unique(estimator.fit(x, x).predict_raw(x)))
    if not 1 < leaf_count < TREE_SIZE_ROW_COUNT:
        return
    depth = leaf_count.bit_length() - 1
    if leaf_count == 2**depth:
        _record_fixed_value(estimator, "max_depth", depth)
    else:
        _record_fixed_value(estimator, "max_leaf_nodes", leaf_count)


def _predict_with_stump(estimator: Estimator, X: ArrayLike, y: ArrayLike, rows: ArrayLike) -> Array:
    """Fit the nearest supported model to one unregularized stump, and predict `rows`."""
    loss = estimator.get_nearest_value("loss", "squared_error")
    return fit_unregularized_model(estimator, X, y, max_depth=1, loss=loss).predict_raw(rows)


def _probe_mode(estimator: Estimator) -> None:
    """Record mode="ordered" if an outlier rarely wins, near-ties depend on row order, and a
    dominant feature always wins.

    An incorrect plain search fails the second condition, and a random search fails the third.
    """
    if not _is_undeclared(estimator, "mode"):
        return
    rng = np.random.RandomState(0)

    def find_split_feature(X: Array, y: Array) -> int:
        permutation, feature_count = rng.permutation(len(y)), X.shape[1]
        scores = _predict_with_stump(
            estimator,
            X[permutation],
            y[permutation],
            np.vstack([np.zeros(feature_count), np.eye(feature_count)]),
        )
        return int(np.argmax(np.abs(scores[1:] - scores[0])))

    # Feature 0 marks one outlier, which has twice the plain gain of feature 1. In ordered mode it
    # wins only if it is in the first eighth of the rows: 8 wins in 12 have a probability of 2e-5.
    X = np.column_stack([np.arange(120) == 0, np.arange(120) % 2]).astype(np.float64)
    outlier_target = np.sqrt(240 * (1 + estimator.get_nearest_value("reg_lambda", 0.0)))
    y = np.where(X[:, 0], outlier_target, 2 * X[:, 1] - 1)
    if sum(find_split_feature(X, y - y.mean()) == 0 for _ in range(PERMUTATION_COUNT)) >= 8:
        return
    X = np.array(list(product([0.0, 1.0], repeat=4)) * 4)
    near_tie_features = {
        find_split_feature(X, (X - 0.5) @ [1, 1.01, 1.02, 1.03]) for _ in range(PERMUTATION_COUNT)
    }
    if len(near_tie_features) > 1 and all(
        find_split_feature(X, X[:, j] - 0.5) == j for j in [0, 1, 2, 3] * 2
    ):
        _record_fixed_value(estimator, "mode", "ordered")


def _measure_bin_width(estimator: Estimator, row_count: int) -> int:
    """Return the bin width in rows, or 0 if it cannot be measured.

    A stump fitted to a step function splits at the nearest bin threshold. The step is shifted
    until that threshold changes.
    """
    x = np.arange(1.0, row_count + 1)

    def find_nearest_threshold(step: int) -> int:
        return 1 + int(np.argmax(np.abs(np.diff(_predict_with_stump(estimator, x, x > step, x)))))

    threshold = find_nearest_threshold(row_count // 2)
    widths = (
        abs(find_nearest_threshold(threshold + 2**exponent) - threshold) for exponent in range(9)
    )
    return next(filter(None, widths), 0)


def _probe_bins(estimator: Estimator) -> None:
    """Bin width grows with the row count. The stride of a search that skips thresholds does not."""
    if estimator.algorithm not in MIN_BIN_COUNTS or not _is_undeclared(estimator, "max_bins"):
        return

    def are_adjacent_values_merged(*extra_values: float) -> bool:
        x = np.array([1, 2, 3, 4, *extra_values])
        low, high = _predict_with_stump(estimator, x, x > 2, [2, 3])
        return bool(low == high)

    narrow_width = _measure_bin_width(estimator, BIN_ROW_COUNT)
    if (
        narrow_width < 2
        or (wide_width := _measure_bin_width(estimator, 2 * BIN_ROW_COUNT)) <= narrow_width
    ):
        return
    bin_count = 2 * BIN_ROW_COUNT // (wide_width + 1)  # The next bin may be one row wider.
    if bin_count >= MIN_BIN_COUNTS[estimator.algorithm]:
        bins = FixedBins(
            bin_count,
            are_adjacent_values_merged(1e6),
            are_adjacent_values_merged(*[5] * 2 * BIN_ROW_COUNT),
        )
        _update_capabilities(estimator, "max_bins", f"at least {bin_count}", fixed_bins=bins)
