"""Exclusive feature bundling (EFB): Ke et al. (2017), section 4, Algorithms 3 and 4.

Sparse features are seldom nonzero in the same row; one-hot columns never are. A bundle lays the
bins of such features end to end and stores each row's one nonzero bin. One pass over the rows then
builds the histograms of all of them.

Departure from the paper: a feature's "zero" is its most frequent bin, whatever values that holds.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from boostref.algorithms.xgboost.histogram_scan import Histogram
from boostref.algorithms.xgboost.objective import GradientSums
from boostref.core.dataset import BinnedColumn
from boostref.core.types import Column, RowIndices


@dataclass(frozen=True)
class SparseFeature:
    feature: int
    column: BinnedColumn
    zero_bin: int
    nonzero_rows: RowIndices

    @property
    def nonzero_count(self) -> int:
        return len(self.nonzero_rows)


@dataclass(frozen=True)
class BundledFeature:
    feature: int
    bin_range: range
    """The bundle's bins that represent this feature's."""
    zero_bin: int
    lost_rows: list[int]
    """The conflicts that it lost to an earlier feature of the bundle. It counts as zero there."""


@dataclass(frozen=True)
class Bundle:
    column: BinnedColumn
    """Bin 0 holds the rows in which every feature is zero."""
    features: list[BundledFeature]


def build_bundles(
    columns: Sequence[BinnedColumn], rows: RowIndices, max_conflict_count: int
) -> list[Bundle]:
    """Return the bundles of two features or more.

    Clause histogram.bundling: features share a bundle only if no row has two of them outside
    their most frequent bins, beyond any stated allowance of such conflicts. With no conflicts,
    bundling changes no split and no leaf, and splits still name the original features.

    Only features that are at least half zero are considered. That filter is not in Algorithm 3.

    >>> one_hot = [BinnedColumn([1, 0, 0], 3), BinnedColumn([0, 1, 0], 3)]
    >>> build_bundles(one_hot, range(3), max_conflict_count=0)[0].column
    BinnedColumn(bins=[2, 5, 0], bin_count=7)
    """
    sparse_features = []
    for feature, column in enumerate(columns):
        [(zero_bin, zero_count)] = Counter([column.bins[row] for row in rows]).most_common(1)
        if 2 * zero_count >= len(rows):
            nonzero_rows = [row for row in rows if column.bins[row] != zero_bin]
            sparse_features.append(SparseFeature(feature, column, zero_bin, nonzero_rows))
    bundles = bundle_features_greedily(sparse_features, max_conflict_count)
    return [merge_exclusive_features(bundle) for bundle in bundles if len(bundle) > 1]


def bundle_features_greedily(
    features: Sequence[SparseFeature], max_conflict_count: int
) -> list[list[SparseFeature]]:
    """Add each feature to the first bundle that fits: Ke et al. (2017), Algorithm 3.

    `max_conflict_count` is the paper's K. No conflict graph is built: the search order is by the
    count of nonzero values, the cheaper order that the paper proposes below its listing. The
    listing's bundlesConflict[i] is read as [j], and is increased by cnt, which the listing omits.
    """
    search_order = sorted(features, key=attrgetter("nonzero_count"), reverse=True)
    bundles: list[list[SparseFeature]] = []
    bundle_conflicts: list[int] = []
    bundle_nonzero_rows: list[set[int]] = []
    for feature in search_order:
        for index, bundle in enumerate(bundles):
            conflict_count = len(bundle_nonzero_rows[index].intersection(feature.nonzero_rows))
            if conflict_count + bundle_conflicts[index] <= max_conflict_count:
                bundle.append(feature)
                bundle_conflicts[index] += conflict_count
                bundle_nonzero_rows[index].update(feature.nonzero_rows)
                break
        else:  # needNew
            bundles.append([feature])
            bundle_conflicts.append(0)
            bundle_nonzero_rows.append(set(feature.nonzero_rows))
    return bundles


def merge_exclusive_features(features: Sequence[SparseFeature]) -> Bundle:
    """Write the features of one bundle into one column: Ke et al. (2017), Algorithm 4.

    Departures from the listing: the bin ranges start at 1, since a feature's own bin 0 need not be
    its zero. The loop over features is outside the loop over rows, so that zeros are never visited.
    In a conflict the first feature keeps the row, where the listing lets the last overwrite it.
    """
    bin_ranges, total_bin_count = [], 1
    for feature in features:
        bin_ranges.append(range(total_bin_count, total_bin_count + feature.column.bin_count))
        total_bin_count += feature.column.bin_count

    new_bins = [0] * len(features[0].column.bins)
    bundled_features = []
    for feature, bin_range in zip(features, bin_ranges):
        lost_rows = []
        for row in feature.nonzero_rows:
            if new_bins[row] == 0:
                new_bins[row] = feature.column.bins[row] + bin_range.start
            else:
                lost_rows.append(row)
        bundled_features.append(
            BundledFeature(feature.feature, bin_range, feature.zero_bin, lost_rows)
        )
    return Bundle(BinnedColumn(new_bins, total_bin_count), bundled_features)


def extract_feature_histogram(
    bundle_histogram: Histogram, feature: BundledFeature, total: GradientSums
) -> Histogram:
    """Return one feature's histogram. Its zero bin is what its other bins leave of `total`."""
    histogram = bundle_histogram.select_bins(feature.bin_range)
    histogram.fill_from_total(feature.zero_bin, total)
    return histogram


def replace_conflicting_values(
    values: Column, column: BinnedColumn, feature: BundledFeature
) -> Column:
    """Give each lost row a value of the zero bin, so that a split sends it where it was counted."""
    if not feature.lost_rows:
        return values
    replaced = list(values)
    zero_value = values[column.bins.index(feature.zero_bin)]
    for row in feature.lost_rows:
        replaced[row] = zero_value
    return replaced
