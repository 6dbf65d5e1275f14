"""Score the split candidates of one node, and determine which ones a correct search may choose."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boostcheck.contract import Array
from boostcheck.contract.algorithms import SECOND_ORDER
from boostcheck.referee import rounding
from boostcheck.referee.config import VerifierConfig
from boostcheck.referee.feature_sampling import get_min_node_feature_count
from boostcheck.referee.gradient_statistics import (
    COUNT,
    COVER,
    COVER_ERROR,
    HESSIAN_ERROR,
    GradientStatistics,
)
from boostcheck.referee.leaves import LeafBounds
from boostcheck.referee.proposals import list_distinct_values, list_heavy_ranges
from boostcheck.referee.split_candidates import FeatureGrid, SplitCandidates
from boostcheck.trees.formatting import format_condition, format_numbers
from boostcheck.trees.traversal import Mask, Node, RowIndices, compute_left_mask


@dataclass(frozen=True)
class ScoredSplits:
    """Split candidates with their gains and error bounds.

    An `allowed` split satisfies the constraints within rounding error. `gain_lower_bounds` holds
    the minimum gain that an implementation can compute for each split, or -inf if it may skip the
    split. `feature_gains` holds their maximum for each feature.
    """

    candidates: SplitCandidates
    gains: Array
    errors: Array
    allowed: Mask
    gain_lower_bounds: Array
    feature_gains: Array


@dataclass(frozen=True)
class SplitScore:
    """One split, with the sums of its `left` child. The other fields are as in `ScoredSplits`."""

    left: Array
    gain: float
    error: float
    is_allowed: bool


class SplitScorer:
    """Scores the split candidates of one tree's nodes, with a cache keyed by the row indices."""

    def __init__(
        self,
        grid: FeatureGrid,
        statistics: GradientStatistics,
        config: VerifierConfig,
        unsampled_statistics: GradientStatistics | None = None,
    ) -> None:
        self.grid = grid
        self.statistics = statistics
        self.config = config
        # Known bins come from a dialect, and no dialect has these lower limits.
        gain_floor = 0.0 if grid.has_known_bins else rounding.GAIN_FLOOR
        self.min_required_gain = config.regularization.gamma + gain_floor
        has_hessian_floor = config.algorithm in SECOND_ORDER and not grid.has_known_bins
        self.hessian_floor = rounding.SIDE_HESSIAN_FLOOR if has_hessian_floor else 0.0
        self.unsampled_statistics = unsampled_statistics or statistics
        self.min_feature_count = get_min_node_feature_count(config, len(grid.feature_bins))
        self._heavy_ranges: dict[int, list[tuple[int, int]]] = {}
        self._cache: dict[object, ScoredSplits] = {}

    def score_splits(self, rows: RowIndices) -> ScoredSplits:
        key = self.get_node_key(rows)
        if key not in self._cache:
            self._cache[key] = self._score_candidates(
                self.grid.list_splits(rows, self.statistics.entries[rows]), rows
            )
        return self._cache[key]

    def score_split(self, node: Node, rows: RowIndices) -> SplitScore:
        """Score one given split, unless a candidate of its node with equal sums has been scored."""
        left = self.statistics.sum_rows(rows[compute_left_mask(node, self.grid.X, rows)])
        scored = self._cache.get(self.get_node_key(rows))
        if scored and (index := scored.candidates.find_split(node["feature"], left)) is not None:
            return SplitScore(
                left, scored.gains[index], scored.errors[index], scored.allowed[index]
            )
        candidates = SplitCandidates.from_sums(node["feature"], left)
        [gain], [error], [is_allowed], _ = self._check_candidates(candidates, rows)
        return SplitScore(left, gain, error, is_allowed)

    def compute_gains(
        self, candidates: SplitCandidates, rows: RowIndices
    ) -> tuple[Array, Array, Mask, Mask]:
        """Return the gains, their errors, and whether `monotonic_cst` may and must permit each."""
        gains, errors = self.statistics.compute_gains(
            candidates.left, self.statistics.sum_rows(rows)
        )
        is_permitted = np.ones(len(gains), dtype=bool)
        return gains, errors, is_permitted, is_permitted

    def get_node_key(self, rows: RowIndices) -> object:
        """Return a value that is equal for nodes whose splits and leaves are scored alike."""
        return rows.tobytes()

    def is_constrained(self, condition: Node) -> bool:
        """Return whether a split changes the bounds of the values below it."""
        return False

    def apply_split(self, condition: Node, rows: RowIndices) -> None:
        """Pass the bounds of a node on to its children. Only `MonotoneScorer` has bounds."""

    def bound_leaf(self, leaf: LeafBounds, rows: RowIndices) -> LeafBounds:
        return leaf

    def compute_required_gain(self, feature_gains: Array) -> float:
        """Return the gain that a node reaches with the worst feature sample that it may draw."""
        return float(sorted(feature_gains.tolist())[self.min_feature_count - 1])

    def format_split(self, node: Node, rows: RowIndices) -> str:
        score, statistics = self.score_split(node, rows), self.statistics
        # Gains carry the factor 1/2 of the Newton objective; CART's clauses state them without it.
        gain = score.gain * (1 if self.config.algorithm in SECOND_ORDER else 2)
        child_sums = (
            f"left {statistics.format_sums(score.left)}; "
            f"right {statistics.format_sums(statistics.sum_rows(rows) - score.left)}"
        )
        return f"{format_condition(node)} has gain {format_numbers(gain)} ({child_sums})"

    def check_hessian_limits(self, sides: Array) -> tuple[Mask, Mask]:
        """Return whether both children may satisfy `min_child_weight`, and whether they must."""
        hessians, min_hessian = sides[..., COVER], self.config.regularization.min_child_weight
        error_bound = (
            np.abs(sides[..., COVER_ERROR]) + self.statistics.shared_error[0, HESSIAN_ERROR]
        )
        allowed = ((hessians + error_bound >= min_hessian) & (sides[..., COUNT] > 0)).all(axis=0)
        # Integer sums are exact, so a split with a child exactly at min_child_weight is required.
        lower_bounds = hessians if self._has_integer_covers else hessians - error_bound
        required = (lower_bounds >= max(min_hessian, self.hessian_floor)).all(axis=0)
        return np.asarray(allowed), np.asarray(required)

    @cached_property
    def _has_integer_covers(self) -> bool:
        covers = self.statistics.entries[:, 0, COVER]
        return bool((covers == covers.round()).all())

    def _select_sampled_rows(self, rows: RowIndices) -> RowIndices:
        return rows.compress(self.statistics.entries[rows, 0, COUNT] > 0)

    def _has_estimated_counts(self, rows: RowIndices) -> bool:
        """Return whether the row counts that `min_samples_leaf` limits may be inexact in a node."""
        if not self.config.has_estimated_row_counts:
            return False
        covers = self.statistics.entries[self._select_sampled_rows(rows), 0, COVER]
        return bool((covers != covers[:1]).any())

    def _check_candidates(
        self, candidates: SplitCandidates, rows: RowIndices
    ) -> tuple[Array, Array, Mask, Mask]:
        """Return the gains, their errors, and whether each split may and must meet the limits.

        Estimated row counts are not checked.
        """
        gains, errors, may_be_ordered, is_ordered = self.compute_gains(candidates, rows)
        left = candidates.left[:, 0]
        sides = np.array([left, self.statistics.sum_rows(rows)[0] - left])
        allowed, required = self.check_hessian_limits(sides)
        allowed &= may_be_ordered
        if not self._has_estimated_counts(rows):
            allowed &= sides[..., COUNT].min(axis=0) >= self.config.regularization.min_samples_leaf
        return gains, errors, allowed, required & allowed & is_ordered

    def _score_candidates(self, candidates: SplitCandidates, rows: RowIndices) -> ScoredSplits:
        gains, errors, allowed, required = self._check_candidates(candidates, rows)
        required &= candidates.required
        if self._has_estimated_counts(rows):
            sampled_rows = self._select_sampled_rows(rows)
            required &= self._check_estimated_row_counts(candidates, sampled_rows)
            required &= len(sampled_rows) >= 2 * self.config.regularization.min_samples_leaf
        lower_bounds = np.where(required, gains - errors, -np.inf)
        alternatives = np.arange(len(gains)) + candidates.alternative_offsets
        lower_bounds[lower_bounds > lower_bounds[alternatives]] = -np.inf
        proposed = candidates.proposed.copy()
        for feature in set(candidates.features[~proposed].tolist()):
            proposed[self._find_guaranteed_splits(feature, candidates, lower_bounds, rows)] = True
        lower_bounds[~proposed] = -np.inf
        feature_gains = np.full(len(self.grid.feature_bins), -np.inf)
        np.maximum.at(feature_gains, candidates.features, lower_bounds)
        return ScoredSplits(candidates, gains, errors, allowed, lower_bounds, feature_gains)

    def _find_guaranteed_splits(
        self, feature: int, candidates: SplitCandidates, lower_bounds: Array, rows: RowIndices
    ) -> list[int]:
        """Return the worst split of each range of values in which some threshold is proposed."""
        values = self.grid.feature_bins[feature].upper_bounds
        node_values = list_distinct_values(self.grid.X[rows, feature])
        split_indices = np.flatnonzero(candidates.features == feature)
        # In ascending order of gain, so each threshold keeps its better default direction.
        split_indices = split_indices[np.argsort(lower_bounds[split_indices])]
        best_splits = dict(zip(candidates.thresholds[split_indices].tolist(), split_indices))
        guaranteed_splits = []
        if feature not in self._heavy_ranges or self.config.params["split_search"] == "per_node":
            self._heavy_ranges[feature] = self._list_heavy_ranges(feature, rows)
        for first, last in self._heavy_ranges[feature]:
            if node_values[0] <= values[first] and values[last] <= node_values[-1]:
                start = np.searchsorted(node_values, values[first], side="right") - 1
                thresholds = node_values[start : np.searchsorted(node_values, values[last])]
                splits = [best_splits[threshold] for threshold in thresholds.tolist()]
                guaranteed_splits.append(int(min(splits, key=lower_bounds.__getitem__)))
        return guaranteed_splits

    def _list_heavy_ranges(self, feature: int, rows: RowIndices) -> list[tuple[int, int]]:
        scope, bins = self.config.params["split_search"], self.grid.feature_bins[feature]
        max_bins = self.config.max_bins
        assert max_bins
        if scope == "exact":  # Clause histogram.equal-frequency, by row count or by weight.
            counts, weights = np.ones(len(bins.codes)), self.config.params["sample_weight"]
            rows, weightings = (
                np.arange(len(counts)),
                [counts, counts if weights is None else weights],
            )
        else:
            rows = rows if scope == "per_node" else self.grid.rows
            weightings = [
                statistics.entries[:, 0, COVER]
                for statistics in (self.statistics, self.unsampled_statistics)
            ]
        value_count = len(bins.upper_bounds)
        value_weights = np.column_stack(
            [
                np.bincount(bins.codes[rows], np.asarray(weighting)[rows], value_count + 1)[:-1]
                for weighting in weightings
            ]
        )
        has_heavy_value = (value_weights * max_bins > value_weights.sum(axis=0)).any()
        if scope == "exact" and (has_heavy_value or len(self.grid.rows) < len(rows)):
            return []
        return list_heavy_ranges(value_weights, max_bins)

    def _check_estimated_row_counts(self, candidates: SplitCandidates, rows: RowIndices) -> Mask:
        """Return whether both children satisfy `min_samples_leaf` under every row count estimate.

        Counts are estimated in proportion to the hessian, and rounded for each bin or for each
        child. Either child's count may be obtained by subtraction.
        """
        hessians = self.statistics.entries[rows, 0, COVER]
        row_estimates = hessians * len(rows) / hessians.sum()
        min_count = self.config.regularization.min_samples_leaf
        has_min_samples = np.zeros(len(candidates.features), dtype=bool)
        for feature in set(candidates.features[candidates.required].tolist()):
            bins, is_feature = self.grid.feature_bins[feature], candidates.features == feature
            bin_indices, sums = self.grid.build_histogram(feature, rows, row_estimates)
            upper_bounds = np.append(bins.upper_bounds, np.nan)[bin_indices]
            left = upper_bounds <= candidates.thresholds[is_feature, None]
            if feature in self.grid.categorical:
                left = np.array(
                    [np.isin(upper_bounds, codes) for codes in candidates.categories[is_feature]]
                )
            left |= np.isnan(upper_bounds) & candidates.missing_left[is_feature, None]
            # Each unknown bin adds an error of up to half a row.
            error_bound = 0 if bins.is_exact else min(len(rows), self.config.max_bins or 0) / 2
            low, high = np.floor(sums + 0.499), np.floor(sums + 0.501)
            estimates: list[NDArray[Any]] = [side @ low for side in (left, ~left)]
            estimates += [len(rows) - side @ high for side in (left, ~left)]
            estimates += [side @ sums + 0.499 for side in (left, ~left)]
            has_min_samples[is_feature] = np.min(estimates, axis=0) - error_bound >= min_count
            if feature in self.grid.categorical and low.min() < 1:
                has_min_samples[is_feature] = False  # LightGBM does not sort an "empty" category.
        return has_min_samples
