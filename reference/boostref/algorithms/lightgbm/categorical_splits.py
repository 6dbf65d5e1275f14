"""Categorical splits: send any set of categories left, without trying every set.

There are 2**(k - 1) - 1 partitions of k categories into two sets. Fisher (1958) showed that the
best is among the k - 1 splits of one ordering, so the ordinary histogram scan finds it. This is a
feature of the LightGBM library, and is not in Ke et al. (2017).
"""

import math
from collections import Counter

from boostref.algorithms.xgboost.histogram_scan import Histogram, find_best_bin
from boostref.algorithms.xgboost.objective import GradientSums, Regularization
from boostref.core.dataset import BinnedColumn
from boostref.core.growth import Split
from boostref.core.numerics import MIN_HESSIAN_SUM
from boostref.core.tree import CategoryCondition
from boostref.core.types import Column, RowIndices


def find_categorical_split(
    feature: int,
    rare_categories: frozenset[float],
    histogram: Histogram,
    total: GradientSums,
    regularization: Regularization,
) -> Split | None:
    """Return the best split of a node into two sets of categories.

    Clause histogram.category-split: a split of a categorical feature sends any set of categories
    left. It gains at least as much as the best split of the categories sorted by G / H, the ratio
    of their sums in that node. Unless a limit on leaf size binds, no other partition gains more.
    The codes of the categories have no order and no effect. Categories with fewer than
    `min_samples_leaf` rows in the whole training set may count as a single one.

    Clause histogram.unseen-category: the categories that did not occur in training all go the same
    way at each split, whatever their codes.

    Here they go right, as do those that are only absent from the node.

    >>> histogram = Histogram([-9.0, 0.0, -8.0, 0.0], [1.0, 1.0, 1.0, 0.0], [1, 1, 1, 0])
    >>> total = GradientSums(-17.0, 3.0, 3)
    >>> find_categorical_split(0, frozenset(), histogram, total, Regularization()).condition
    CategoryCondition(feature=0, categories=frozenset({0.0, 2.0}), missing_left=False)
    """
    missing_bin = len(histogram.counts) - 1
    ratios = {}
    for code in range(missing_bin):
        if histogram.counts[code] > 0:
            hessian_sum = max(histogram.hessians[code], MIN_HESSIAN_SUM)
            ratios[code] = histogram.gradients[code] / hessian_sum
    sorted_codes = sorted(ratios, key=ratios.__getitem__)
    sorted_histogram = histogram.select_bins([*sorted_codes, missing_bin])
    split = find_best_bin(sorted_histogram, total, regularization)
    if split is None:
        return None
    left_categories = frozenset(map(float, sorted_codes[: split.last_left_bin + 1]))
    if left_categories & rare_categories:  # They share a bin, so they go left together.
        left_categories |= rare_categories
    return Split(CategoryCondition(feature, left_categories, split.missing_left), split.gain)


def find_rare_categories(column: Column, rows: RowIndices, min_count: int) -> frozenset[float]:
    """Return the codes that have fewer than `min_count` rows.

    Sorting by G / H reads each category's own targets. For a column of identifiers, that sorts the
    rows by their residuals: a perfect split, which does not generalise to new rows.
    """
    counts = Counter([column[row] for row in rows if not math.isnan(column[row])])
    return frozenset([code for code, count in counts.items() if count < min_count])


def bin_categories(
    column: Column, category_count: int, rare_categories: frozenset[float]
) -> BinnedColumn:
    """Give every category its own bin, except that the rare ones share the bin of the first."""
    rare_bins = dict.fromkeys(rare_categories, min(rare_categories, default=0.0))
    missing_bin = category_count
    bins = [missing_bin if math.isnan(code) else int(rare_bins.get(code, code)) for code in column]
    return BinnedColumn(bins, bin_count=category_count + 1)
