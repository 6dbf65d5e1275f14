"""CatBoost's exclusive feature bundles.

As in clause histogram.bundling, no score changes. Departure from clause ordered.score-noise: the
features of a bundle are compared with each other first, on one noise stream. So the bundles
determine which random number each split candidate gets.
"""

from collections.abc import Sequence
from dataclasses import dataclass

MIN_BINARY_BUNDLE_SIZE = 4
"""The library discards a bundle of only binary features if it has fewer than this."""

MAX_BUNDLE_CANDIDATES = 100
"""If more bundles than this have capacity for a feature, the library tests a sample of them."""


@dataclass(frozen=True)
class SparseFeature:
    """The rows of a feature that are outside its default bin, and the number of its other bins."""

    feature: int
    rows: frozenset[int]
    bin_count: int


type Bundle = list[SparseFeature]


def find_bundles(
    features: Sequence[SparseFeature], row_count: int, max_bins: int
) -> list[list[int]]:
    """Bundle in input order and in descending density, and return the result with fewer columns.

    >>> features = [SparseFeature(0, frozenset([0, 1]), 2), SparseFeature(1, frozenset([1]), 1)]
    >>> find_bundles([*features, SparseFeature(2, frozenset([2]), 1)], row_count=3, max_bins=1024)
    []
    >>> find_bundles([*features, SparseFeature(3, frozenset([2]), 1)], row_count=3, max_bins=1024)
    [[0, 3]]
    """
    input_order = [sparse for sparse in features if sparse.bin_count < max_bins]
    density_order = sorted(input_order, key=count_nondefault_rows, reverse=True)
    bundlings = []
    for order in (input_order, density_order):
        bundles = assign_first_fit(order, row_count, max_bins)
        bundlings.append([bundle for bundle in bundles if has_min_size(bundle)])
    best_bundling = max(bundlings, key=count_eliminated_columns)
    return [[sparse.feature for sparse in bundle] for bundle in best_bundling]


def assign_first_fit(
    features: Sequence[SparseFeature], row_count: int, max_bins: int
) -> list[Bundle]:
    """Add each feature to the first bundle that fits, testing those of adjacent features first.

    A feature that does not fit the bundle which holds both adjacent features stays unbundled.
    """
    bundles: list[Bundle] = []
    bundle_indices: dict[int, int] = {}
    for sparse in features:
        neighbors = (sparse.feature - 1, sparse.feature + 1)
        adjacent = [bundle_indices[feature] for feature in neighbors if feature in bundle_indices]
        available = [
            index
            for index in dict.fromkeys([*adjacent, *range(len(bundles))])
            if is_within_capacity([*bundles[index], sparse], row_count, max_bins)
        ]
        selected_index = len(bundles)
        for index in available:
            if is_exclusive(sparse, bundles[index]):
                selected_index = index
                break
        if selected_index not in adjacent:
            if len(adjacent) > len(set(adjacent)):
                continue
            if selected_index in available and len({*adjacent, *available}) > MAX_BUNDLE_CANDIDATES:
                raise ValueError(
                    f"X column {sparse.feature} has more than {MAX_BUNDLE_CANDIDATES} candidate "
                    "bundles, and CatBoost's sampling of them is not reproduced; "
                    "set dev_efb_max_buckets=0"
                )
        if selected_index == len(bundles):
            bundles.append([])
        bundles[selected_index].append(sparse)
        bundle_indices[sparse.feature] = selected_index
    return bundles


def count_nondefault_rows(sparse: SparseFeature) -> int:
    return len(sparse.rows)


def is_within_capacity(bundle: Bundle, row_count: int, max_bins: int) -> bool:
    bin_counts = [sparse.bin_count for sparse in bundle]
    row_counts = [len(sparse.rows) for sparse in bundle]
    return sum(bin_counts) < max_bins and sum(row_counts) <= row_count


def is_exclusive(sparse: SparseFeature, bundle: Bundle) -> bool:
    return all(sparse.rows.isdisjoint(other.rows) for other in bundle)


def has_min_size(bundle: Bundle) -> bool:
    is_binary = all(sparse.bin_count == 1 for sparse in bundle)
    return len(bundle) >= (MIN_BINARY_BUNDLE_SIZE if is_binary else 2)


def count_eliminated_columns(bundles: Sequence[Bundle]) -> int:
    sizes = [len(bundle) for bundle in bundles]
    return sum(sizes) - len(bundles)
