"""Find the best split from sums over bins.

This is the last step of XGBoost's approximate algorithm (Chen and Guestrin, 2016, Algorithm 2) and
of LightGBM's histogram algorithm (Ke et al., 2017, Algorithm 1).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

from boostref.algorithms.xgboost.objective import (
    GradientSums,
    Regularization,
    compute_split_gain,
    satisfies_child_limits,
)
from boostref.core.growth import Split
from boostref.core.numerics import is_close, is_greater
from boostref.core.tree import ThresholdCondition


@dataclass(slots=True)
class Histogram:
    """A node's sums for each bin of a feature, ascending. The last bin is for missing values."""

    gradients: list[float]
    hessians: list[float]
    counts: list[int]

    def iterate_occupied_bins(self, bin_count: int) -> Iterator[int]:
        """Iterate over the indices of those of the first `bin_count` bins that hold any rows."""
        return compress(range(bin_count), self.counts)

    def select_bins(self, bin_indices: Sequence[int]) -> "Histogram":
        """Return a copy of some bins, in the order given."""
        return Histogram(
            [self.gradients[bin_index] for bin_index in bin_indices],
            [self.hessians[bin_index] for bin_index in bin_indices],
            [self.counts[bin_index] for bin_index in bin_indices],
        )

    def sum_bins(self) -> GradientSums:
        """Return the sums over all bins, which are those of the node."""
        return GradientSums(math.fsum(self.gradients), math.fsum(self.hessians), sum(self.counts))

    def fill_from_total(self, bin_index: int, total: GradientSums) -> None:
        """Fill an empty bin with what the other bins leave of the node's sums."""
        self.gradients[bin_index] = total.gradient - math.fsum(self.gradients)
        self.hessians[bin_index] = total.hessian - math.fsum(self.hessians)
        self.counts[bin_index] = total.count - sum(self.counts)


@dataclass(slots=True)
class BinSplit:
    last_left_bin: int
    missing_left: bool
    gain: float


def find_histogram_split(
    feature: int,
    thresholds: Sequence[float],
    histogram: Histogram,
    total: GradientSums,
    regularization: Regularization,
) -> Split | None:
    """Return the best split of a numeric feature whose bin v ends at thresholds[v].

    Clause histogram.split: a node takes the best of the splits between bins. When each distinct
    value has a bin of its own, that partitions the training rows just as exact search does.

    A split after the last bin separates the present values from the missing ones.
    """
    split = find_best_bin(histogram, total, regularization)
    if split is None:
        return None
    is_last_bin = split.last_left_bin == len(thresholds)
    threshold = math.inf if is_last_bin else thresholds[split.last_left_bin]
    return Split(ThresholdCondition(feature, threshold, split.missing_left), split.gain)


def find_best_bin(
    histogram: Histogram, total: GradientSums, regularization: Regularization
) -> BinSplit | None:
    """Scan with missing values on the right, then on the left (newton.default-direction)."""
    best_split = scan_histogram(histogram, total, regularization, missing_left=False)
    if histogram.counts[-1] > 0:
        split = scan_histogram(histogram, total, regularization, missing_left=True)
        if split is not None and (best_split is None or is_greater(split.gain, best_split.gain)):
            best_split = split
    return best_split


def scan_histogram(
    histogram: Histogram, total: GradientSums, regularization: Regularization, missing_left: bool
) -> BinSplit | None:
    """Move the bins to the left child in ascending order, and return the best split on the way.

    This is the inner loop of the exact greedy algorithm, with bins in place of rows.
    """
    gradients, hessians, counts = histogram.gradients, histogram.hessians, histogram.counts
    left_gradient, left_hessian, left_count = 0.0, 0.0, 0
    if missing_left:
        left_gradient, left_hessian, left_count = gradients[-1], hessians[-1], counts[-1]
    best_gain, best_bin = -math.inf, None
    total_gradient, total_hessian = total.gradient, total.hessian
    for bin_index in histogram.iterate_occupied_bins(len(counts) - 1):
        left_gradient += gradients[bin_index]
        left_hessian += hessians[bin_index]
        left_count += counts[bin_index]
        right_gradient = total_gradient - left_gradient
        right_hessian = total_hessian - left_hessian
        if left_hessian <= 0.0 or right_hessian <= 0.0:
            continue
        gain = compute_split_gain(
            left_gradient, left_hessian, right_gradient, right_hessian, regularization
        )
        if (
            gain > best_gain
            and not is_close(gain, best_gain)
            and satisfies_child_limits(left_count, left_hessian, total, regularization)
        ):
            best_gain, best_bin = gain, bin_index
    return None if best_bin is None else BinSplit(best_bin, missing_left, best_gain)
