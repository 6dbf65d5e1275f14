"""Binning: replace each feature's values by a few bins, once, before the first tree.

Ke et al. (2017) leave the choice of bins open. Here they have equal frequency: they are narrow
where rows are dense, depend only on the order of the values, and no outlier can stretch them.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from boostref.algorithms.lightgbm.categorical_splits import bin_categories, find_rare_categories
from boostref.algorithms.lightgbm.efb import (
    BundledFeature,
    build_bundles,
    replace_conflicting_values,
)
from boostref.core.dataset import BinnedColumn, Dataset
from boostref.core.numerics import is_greater
from boostref.core.tree import compute_threshold
from boostref.core.types import Column


@dataclass(frozen=True)
class BinnedDataset:
    """The training features as histogram boosting reads them."""

    feature_values: list[Column]
    """Each feature's values, by which a split partitions the rows."""
    bin_thresholds: dict[int, list[float]]
    """For each numeric feature, the thresholds between its bins."""
    rare_categories: dict[int, frozenset[float]]
    """For each categorical feature, the codes that share a bin."""
    columns: dict[int, BinnedColumn]
    """The columns to sum: unbundled features under their own index, then the bundles."""
    bundled_features: dict[int, tuple[int, BundledFeature]]
    """For each feature in a bundle, the bundle's index in `columns` and the feature's bins."""


def bin_dataset(
    dataset: Dataset,
    max_bins: int,
    min_samples_category: int,
    bundle_features: bool,
    max_conflict_rate: float,
) -> BinnedDataset:
    """Bin every feature, and then bundle the sparse ones."""
    rows = dataset.get_training_rows()
    bin_thresholds, rare_categories, features = {}, {}, []
    for feature, column in enumerate(dataset.columns):
        if feature in dataset.schema.categories:
            rare_categories[feature] = find_rare_categories(column, rows, min_samples_category)
            category_count = len(dataset.schema.categories[feature])
            features.append(bin_categories(column, category_count, rare_categories[feature]))
        else:
            bin_thresholds[feature] = compute_bin_thresholds(column, dataset.weights, max_bins)
            features.append(bin_column(column, bin_thresholds[feature]))

    max_conflict_count = int(max_conflict_rate * len(rows))
    bundles = build_bundles(features, rows, max_conflict_count) if bundle_features else []
    feature_values, columns, bundled_features = list(dataset.columns), dict(enumerate(features)), {}
    for column_index, bundle in enumerate(bundles, start=len(features)):
        columns[column_index] = bundle.column
        for bundled in bundle.features:
            feature = bundled.feature
            bundled_features[feature] = (column_index, bundled)
            feature_values[feature] = replace_conflicting_values(
                dataset.columns[feature], columns.pop(feature), bundled
            )
    return BinnedDataset(feature_values, bin_thresholds, rare_categories, columns, bundled_features)


def compute_bin_thresholds(column: Column, weights: Column, max_bins: int) -> list[float]:
    """Return the ascending thresholds between a column's bins. Missing values take no part.

    Clause histogram.bins: before the first tree, each feature's present values are divided into
    at most `max_bins` ranges, and every tree splits only between ranges. Equal values share a bin.
    A feature with far fewer distinct values than `max_bins` has a bin for each of them.

    Clause histogram.equal-frequency: a feature with more distinct values than `max_bins` gets
    bins of about equal weight, however its values are spaced. Unless single values are heavy, no
    bin holds more than twice the even fraction, 1 / `max_bins`, of the weight. By convention, the
    bins may balance row counts instead.

    Here each bin's target is an even fraction of the remaining weight, and it ends where it comes
    nearest to that. No bin is unused while there is a distinct value to put in it.

    >>> compute_bin_thresholds([1, 2, 3, 400], [1, 1, 1, 1], max_bins=2)
    [2.5]
    >>> compute_bin_thresholds([1, 2, 3, 400], [3, 1, 1, 1], max_bins=2)
    [1.5]
    """
    weight_by_value = sum_weights_by_value(column, weights)
    values = sorted(weight_by_value)
    remaining_weight, bin_weight = math.fsum(weight_by_value.values()), 0.0
    thresholds: list[float] = []
    for index in range(len(values) - 1):
        remaining_bins = max_bins - len(thresholds)
        if remaining_bins == 1:
            break
        value, next_value = values[index], values[index + 1]
        bin_weight += weight_by_value[value]
        target_weight = remaining_weight / remaining_bins
        is_full = is_greater(bin_weight + weight_by_value[next_value] / 2, target_weight)
        if is_full or len(values) - index <= remaining_bins:
            thresholds.append(compute_threshold(value, next_value))
            remaining_weight, bin_weight = remaining_weight - bin_weight, 0.0
    return thresholds


def sum_weights_by_value(column: Column, weights: Column) -> dict[float, float]:
    """Return the total weight of each distinct value whose weight is positive."""
    weight_by_value: dict[float, float] = {}
    for value, weight in zip(column, weights):
        if weight > 0 and not math.isnan(value):
            weight_by_value[value] = weight_by_value.get(value, 0.0) + weight
    return weight_by_value


def bin_column(column: Column, thresholds: Sequence[float]) -> BinnedColumn:
    """Put each value in the first bin whose threshold is not below it, and NaN in an extra bin.

    With the default of 255 bins, an index takes one byte. That is the histogram algorithm's
    saving in memory.

    >>> list(bin_column([1.0, 2.5, 3.0, math.nan], thresholds=[2.5]).bins)
    [0, 0, 1, 2]
    """
    missing_bin = len(thresholds) + 1
    bins = [
        missing_bin if math.isnan(value) else bisect_left(thresholds, value) for value in column
    ]
    return BinnedColumn(bytes(bins) if missing_bin < 256 else bins, bin_count=missing_bin + 1)
