"""List every split candidate of a set of rows, with the sums of its left child."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from boostcheck.contract import Array
from boostcheck.contract.algorithms import get_traits
from boostcheck.contract.tolerances import EPSILON
from boostcheck.errors import Unsupported
from boostcheck.referee.categories import add_missing_bin, list_category_partitions
from boostcheck.referee.config import VerifierConfig
from boostcheck.referee.gradient_statistics import COUNT
from boostcheck.referee.proposals import UsedThresholds, list_distinct_values
from boostcheck.referee.rounding import FEATURE_GAP_FLOOR
from boostcheck.referee.violations import SpecViolationError
from boostcheck.trees.traversal import Mask, Node, RowIndices

# For each option of the `missing` convention, the permitted values of `missing_left`.
MISSING_SIDES = {"learned": (False, True), "lowest": (True,), "highest": (False,)}

# A binned feature with more values than this is searched only at the model's own thresholds.
MAX_FINE_VALUES = 64

# Numeric features are sorted together, in blocks whose prefix sums have at most this many elements.
MAX_BLOCK_ENTRIES = 2**17

SUM_ORDER_TOLERANCE = 8 * EPSILON["float64"]


@dataclass(frozen=True)
class SplitCandidates:
    """One entry for each split.

    An implementation may skip a split that is not `required`, and one that is not `proposed`: known
    to lie between two of its bins. `categories` holds the left codes, or None for a threshold.
    An implementation may try the split at `alternative_offsets` from a split's index in its place.
    """

    features: RowIndices
    thresholds: Array
    categories: NDArray[np.object_]
    missing_left: Mask
    required: Mask
    proposed: Mask
    alternative_offsets: RowIndices
    left: Array

    @classmethod
    def from_sums(cls, feature: int, left: Array) -> Self:
        """Return one split that is not required, and has no known condition."""
        return cls(*_make_block(feature, np.zeros(1), None, False, False, True, 0, left[None]))

    def find_split(self, feature: int, left: Array) -> int | None:
        """Return the index of a split on `feature` with the sums `left`, in any summation order."""
        is_equal = (np.abs(self.left - left) <= SUM_ORDER_TOLERANCE * np.abs(left)).all(axis=(1, 2))
        return next(iter(np.flatnonzero(is_equal & (self.features == feature)).tolist()), None)

    def get_condition(self, split_index: int) -> Node:
        categories = self.categories[split_index]
        return {
            "feature": int(self.features[split_index]),
            **(
                {"threshold": float(self.thresholds[split_index])}
                if categories is None
                else {"categories": categories}
            ),
            "missing": "left" if self.missing_left[split_index] else "right",
        }


@dataclass(frozen=True)
class FeatureBins:
    """A feature's bins. `codes` holds each row's bin index, or the bin count if it is missing."""

    upper_bounds: Array
    codes: RowIndices
    is_separable: Mask
    """Whether every implementation can separate a bin from the next."""
    is_exact: bool
    threshold_counts: RowIndices | None = None
    """The number of used thresholds below each bin, unless all bins are known to be separated."""


class FeatureGrid:
    """The candidate splits of each feature.

    Binning is implementation-defined. Where a feature has more than `max_bins` distinct values, the
    only known thresholds are the `used_thresholds` of the scope in which bins are proposed, unless
    `known_thresholds` lists those of every feature.
    """

    def __init__(
        self,
        X: Array,
        rows: RowIndices,
        config: VerifierConfig,
        used_thresholds: UsedThresholds | None = None,
        has_trees: bool = False,
        known_thresholds: Sequence[Sequence[float]] | None = None,
    ) -> None:
        self.X, self.rows, self.config, self.has_trees = X, rows, config, has_trees
        self.tries_missing_only_split = config.get_option("missing_split") == "tried"
        if config.get_option("missing") not in MISSING_SIDES:
            raise Unsupported(
                "the verifier does not support imputation of missing values: "
                f"convention missing={config.get_option('missing')!r}"
            )
        self.missing_sides = MISSING_SIDES[config.get_option("missing")]
        self.categorical = set(config.params["categorical"])
        self.statistic_features = config.list_statistic_features(X, rows)
        self.has_known_bins = known_thresholds is not None
        if known_thresholds is not None:
            self.feature_bins = list(map(_build_known_bins, X.T, known_thresholds))
            return
        binned_features = config.list_binned_features(X)
        self.feature_bins = [
            self._build_bins(
                feature,
                (used_thresholds or {}).get(feature, []) if feature in binned_features else None,
            )
            for feature in range(X.shape[1])
        ]

    @cached_property
    def has_missing(self) -> Mask:
        return np.asarray(np.isnan(self.X).any(axis=0))

    @cached_property
    def separable_mask(self) -> Mask:
        """`is_separable` by feature and bin, padded to one width. The last bin is for NaN."""
        return self._stack_bins([bins.is_separable for bins in self.feature_bins], False)

    @cached_property
    def dense_upper_bounds(self) -> Array:
        return self._stack_bins([bins.upper_bounds for bins in self.feature_bins], np.inf)

    @cached_property
    def dense_codes(self) -> NDArray[Any]:
        """The bin of `separable_mask`, by feature and row."""
        missing_bin = self.separable_mask.shape[1] - 1
        codes = np.where(np.isnan(self.X.T), missing_bin, [b.codes for b in self.feature_bins])
        return np.ascontiguousarray(codes, dtype=np.min_scalar_type(missing_bin))

    @cached_property
    def _dense_threshold_counts(self) -> RowIndices:
        """`threshold_counts`, or else each bin's index, in the layout of `separable_mask`."""
        counts = [
            np.arange(len(bins.upper_bounds))
            if bins.threshold_counts is None
            else bins.threshold_counts
            for bins in self.feature_bins
        ]
        return self._stack_bins(counts, 0)

    @cached_property
    def _numeric_features(self) -> RowIndices:
        return np.delete(np.arange(len(self.feature_bins)), list(self.categorical))

    def _stack_bins(self, arrays: list[NDArray[Any]], padding: float) -> NDArray[Any]:
        stacked = np.full((len(arrays), max(map(len, arrays)) + 1), padding)
        for row, values in zip(stacked, arrays):
            row[: len(values)] = values
        return stacked

    def _build_bins(self, feature: int, thresholds: list[float] | None) -> FeatureBins:
        column, threshold_counts = self.X[:, feature], None
        upper_bounds = list_distinct_values(column[self.rows])
        if thresholds is not None:
            threshold_counts = np.searchsorted(np.unique(thresholds), upper_bounds)
            self._verify_bin_count(feature, len(np.unique(threshold_counts)))
            is_global = self.config.params["split_search"] == "exact"
            if self.has_trees and is_global and len(upper_bounds) > MAX_FINE_VALUES:
                upper_bounds, threshold_counts = np.unique([*thresholds, np.inf]), None
        codes = _assign_bins(column, upper_bounds)
        is_separable = _compute_separable_mask(upper_bounds)
        return FeatureBins(upper_bounds, codes, is_separable, thresholds is None, threshold_counts)

    def _verify_bin_count(self, feature: int, bin_count: int) -> None:
        if bin_count > (max_bins := self.config.max_bins or bin_count):
            is_global = self.config.params["split_search"] == "exact"
            raise SpecViolationError(
                "histogram.bins" if is_global else "newton.proposal-scope",
                f"the thresholds of the {'model' if is_global else 'tree'} divide feature "
                f"{feature} into {bin_count} ranges, but max_bins is {max_bins}",
            )

    def build_histogram(
        self, feature: int, rows: RowIndices, entries: Array
    ) -> tuple[RowIndices, Array]:
        """Return the occupied bins and the sums of the rows' `entries` in each."""
        codes = self.feature_bins[feature].codes[rows]
        order = np.argsort(codes, kind="stable")
        codes = codes[order]
        starts = np.flatnonzero(np.append(True, codes[1:] != codes[:-1]))
        return codes[starts], np.add.reduceat(entries[order], starts)

    def list_splits(self, rows: RowIndices, entries: Array) -> SplitCandidates:
        """Return the splits of `rows` for which both children are non-empty.

        An unsampled row has entries of 0, and adds the candidates that differ in routing it.
        """
        numeric_features = self._numeric_features
        block_size = max(1, MAX_BLOCK_ENTRIES // entries.size)
        blocks = [
            block
            for start in range(0, len(numeric_features), block_size)
            for block in self._iterate_threshold_splits(
                numeric_features[start : start + block_size], rows, entries
            )
        ]
        blocks += [
            self._list_category_splits(feature, rows, entries)
            for feature in sorted(self.categorical.difference(self.statistic_features))
        ]
        if len(blocks) == 1:
            return SplitCandidates(*blocks[0])
        empty_block = _make_block(0, np.zeros(0), None, False, False, False, 0, entries[:0])
        fields = list(map(np.concatenate, zip(empty_block, *blocks)))
        order = fields[0].argsort(kind="stable")
        return SplitCandidates(*(field[order] for field in fields))

    def _iterate_threshold_splits(
        self, features: RowIndices, rows: RowIndices, entries: Array
    ) -> Iterator[tuple[Any, ...]]:
        """Yield the splits of `features` for each missing side.

        The arrays have a row for each feature, and a column for each of `rows` in sorted order.
        """
        codes, bin_count = self.dense_codes[features[:, None], rows], self.separable_mask.shape[1]
        order = codes.argsort(axis=1, kind="stable")
        codes.sort(axis=1)
        bins = codes + bin_count * features[:, None]  # Flat indices into the dense arrays.
        left, thresholds = entries[order].cumsum(axis=1), self.dense_upper_bounds.take(bins)
        is_missing, next_bins = codes == bin_count - 1, bins[:, np.arange(1 - len(rows), 1)]
        is_last = np.arange(1, len(rows) + 1) == (~is_missing).sum(axis=1, keepdims=True)
        is_inner = (bins != next_bins) & ~is_missing & ~is_last

        counts = left[..., 0, COUNT].reshape(*bins.shape, -1).sum(axis=2)
        is_missing_only = (counts == 0) | (counts == (counts * is_last).sum(axis=1, keepdims=True))
        required = self.separable_mask.take(bins) | is_last
        required &= ~is_missing_only | self.tries_missing_only_split
        threshold_counts = self._dense_threshold_counts
        proposed = (threshold_counts.take(bins) < threshold_counts.take(next_bins)) | is_last
        if self.config.params["split_search"] == "per_node":
            proposed |= is_inner.sum(axis=1, keepdims=True) < (self.config.max_bins or 0)

        def select_splits(is_selected: Mask, missing_left: bool, sums: Array) -> tuple[Any, ...]:
            return _make_block(
                features[is_selected.nonzero()[0]],
                thresholds[is_selected],
                None,
                missing_left,
                required[is_selected],
                proposed[is_selected],
                0,
                sums[is_selected],
            )

        has_missing = is_missing[:, -1:]
        may_go_right = False in self.missing_sides
        is_selected = is_inner | (is_last & has_missing)
        yield select_splits(is_selected & (may_go_right | ~has_missing), False, left)
        if True in self.missing_sides and has_missing.any():
            missing_sums = np.einsum("fr,fr...->f...", is_missing, entries[order])
            if not may_go_right:  # Only missing values go left.
                is_mixed = has_missing[:, 0] & ~is_missing[:, 0]
                yield _make_block(
                    features[is_mixed],
                    np.full(is_mixed.sum(), -np.inf),
                    None,
                    True,
                    self.tries_missing_only_split,
                    True,
                    0,
                    missing_sums[is_mixed],
                )
            yield select_splits(is_inner & has_missing, True, left + missing_sums[:, None])

    def _list_category_splits(
        self, feature: int, rows: RowIndices, entries: Array
    ) -> tuple[Any, ...]:
        feature_bins = self.feature_bins[feature]
        bins, sums = self.build_histogram(feature, rows, entries)
        codes = np.append(feature_bins.upper_bounds, np.nan)[bins]
        is_missing = np.isnan(codes)
        if get_traits(self.config.algorithm).has_symmetric_trees:  # Clause ordered.one-hot.
            left_bins = np.eye(len(bins), dtype=bool)[: len(bins) if len(bins) > 1 else 0]
            required, offsets = ~left_bins[:, is_missing].any(axis=1), np.zeros(len(left_bins), int)
        else:
            row_counts = np.bincount(feature_bins.codes[self.rows])[bins]
            is_rare = row_counts < self.config.regularization.min_samples_leaf
            left_bins, required = list_category_partitions(
                sums[~is_missing, 0], is_rare[~is_missing], not self.has_trees
            )
            offsets = np.zeros(len(left_bins), int)
            if is_missing.any():
                left_bins, required, offsets = add_missing_bin(left_bins, required)
        categories = np.empty(len(left_bins), dtype=object)
        for split_index, is_left in enumerate(left_bins):
            categories[split_index] = codes[is_left & ~is_missing].tolist()
        return _make_block(
            feature,
            np.zeros(len(left_bins)),
            categories,
            left_bins[:, is_missing].any(axis=1),
            required,
            True,
            offsets,
            np.tensordot(left_bins, sums, axes=1),
        )


def _assign_bins(column: Array, upper_bounds: Array) -> RowIndices:
    return np.where(np.isnan(column), len(upper_bounds), np.searchsorted(upper_bounds, column))


def _build_known_bins(column: Array, thresholds: Sequence[float]) -> FeatureBins:
    upper_bounds = np.unique([*thresholds, np.inf])
    is_separable = np.ones(len(upper_bounds), dtype=bool)
    return FeatureBins(upper_bounds, _assign_bins(column, upper_bounds), is_separable, True)


def _make_block(feature: int | RowIndices, thresholds: Array, *fields: Any) -> tuple[Any, ...]:
    """Return the fields of SplitCandidates, with each scalar repeated for every threshold."""
    return tuple(
        field if isinstance(field, np.ndarray) else np.full(len(thresholds), field)
        for field in (feature, thresholds, *fields)
    )


def _compute_separable_mask(upper_bounds: Array) -> Mask:
    with np.errstate(over="ignore", invalid="ignore"):
        gaps = np.diff(upper_bounds.astype(np.float32).astype(np.float64))
    return np.append(gaps > 2 * FEATURE_GAP_FLOOR, True)[: len(upper_bounds)]
