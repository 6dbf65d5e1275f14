"""Score all the nodes of an exported tree at once, which is faster on many rows.

Dense histograms locate each feature's best split in each node. Only those splits, and the tree's
own, then get the error bounds of `SplitScorer`.
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from boostcheck.contract import Array
from boostcheck.referee.config import VerifierConfig
from boostcheck.referee.gradient_statistics import (
    COUNT,
    COVER,
    GRADIENT,
    HESSIAN,
    GradientStatistics,
)
from boostcheck.referee.split_candidates import FeatureGrid, SplitCandidates
from boostcheck.referee.split_scoring import ScoredSplits, SplitScore, SplitScorer
from boostcheck.referee.tree_layout import TreeLayout
from boostcheck.trees.traversal import (
    Mask,
    Node,
    RowIndices,
    Tree,
    is_split,
)

MIN_ROW_COUNT = 1000
"""With fewer rows, most bins of a node are empty, and `SplitScorer` is as fast."""

MAX_BIN_COUNT = 1024

BLOCK_SIZE = 2**15
"""Features are scanned in blocks of about this many histogram bins, which fit a CPU cache."""


def supports_histograms(grid: FeatureGrid, statistics: GradientStatistics) -> bool:
    """Return whether `HistogramScorer` requires the same splits as `SplitScorer`, and is faster."""
    config = grid.config
    return (
        len(grid.rows) >= MIN_ROW_COUNT
        and type(statistics) is GradientStatistics
        and statistics.entries.shape[1] == 1
        and not (grid.categorical or config.is_randomized)
        and len(grid.missing_sides) == 2
        and (grid.tries_missing_only_split or not config.has_estimated_row_counts)
        and all(
            bins.threshold_counts is None
            and len(bins.upper_bounds) <= MAX_BIN_COUNT
            and not (bins.is_exact and config.has_estimated_row_counts)
            for bins in grid.feature_bins
        )
    )


class HistogramScorer(SplitScorer):
    """Scores one tree with one output, on numeric features whose missing side is learned.

    `features` are those that the tree may split; None is all. A node's `score_splits` has one
    candidate for each feature.
    """

    def __init__(
        self,
        grid: FeatureGrid,
        statistics: GradientStatistics,
        config: VerifierConfig,
        tree: Tree,
        rows: RowIndices,
        features: Iterable[int] | None = None,
    ) -> None:
        super().__init__(grid, statistics, config)
        self.layout = layout = TreeLayout(tree, grid.X, rows)
        self.entries = statistics.entries[:, 0].take(layout.rows, axis=0)
        self.codes = grid.dense_codes.take(layout.rows, axis=1)
        values = np.ascontiguousarray(self.entries.T)
        leaf_sums = [np.bincount(layout.row_leaves, field, layout.leaf_count) for field in values]
        self.node_sums = layout.sum_leaves(np.transpose(leaf_sums))
        self.estimates_counts = config.has_estimated_row_counts and bool(np.ptp(values[COVER]))
        is_summed = {
            GRADIENT: True,
            HESSIAN: self.estimates_counts or np.ptp(values[HESSIAN]) > 0,
            COVER: not np.array_equal(values[COVER], values[HESSIAN]),
            COUNT: not self.estimates_counts,
        }
        self.field_values = {field: values[field] for field in is_summed if is_summed[field]}
        """The fields that need a histogram. The others follow from them."""
        self.is_searched = np.zeros(len(grid.feature_bins), dtype=bool)
        self.is_searched[slice(None) if features is None else list(features)] = True
        self._actual_splits: dict[int, SplitScore] = {}
        self._score_nodes(*self._scan_features())

    def score_split(self, node: Node, rows: RowIndices) -> SplitScore:
        return self._actual_splits.get(id(node)) or super().score_split(node, rows)

    def _scan_features(self) -> tuple[RowIndices, Mask, Mask, Mask]:
        """Return the last left bin, missing side and existence of each node's best split on each
        feature, and whether each node's own split has enough rows in both children.
        """
        grid, shape = self.grid, (len(self.node_sums), len(self.is_searched))
        best_gains, best_bins = np.full(shape, -np.inf), np.zeros(shape, dtype=np.intp)
        best_sides, has_min_samples = np.zeros(shape, dtype=bool), np.zeros(shape[0], dtype=bool)
        block_size = max(1, BLOCK_SIZE // (shape[0] * grid.separable_mask.shape[1]))
        for start in range(0, shape[1], block_size):
            block = slice(start, start + block_size)
            if not self.is_searched[block].any():
                continue
            for missing_left, gains, allowed in self._scan_block(block):
                bins = gains.argmax(axis=-1)
                gains = np.take_along_axis(gains, bins[..., None], axis=-1)[..., 0]
                is_better = gains > best_gains[:, block]
                np.copyto(best_gains[:, block], gains, where=is_better)
                np.copyto(best_bins[:, block], bins, where=is_better)
                best_sides[:, block][is_better] = missing_left
                self._mark_allowed_splits(has_min_samples, allowed, start, missing_left)
        return best_bins, best_sides, (best_gains > -np.inf) & self.is_searched, has_min_samples

    def _mark_allowed_splits(
        self, has_min_samples: Mask, allowed: Mask, first_feature: int, missing_left: bool
    ) -> None:
        for index, node in enumerate(self.layout.splits, self.layout.leaf_count):
            if 0 <= (offset := node["feature"] - first_feature) < allowed.shape[1]:
                upper_bounds = self.grid.feature_bins[node["feature"]].upper_bounds
                bin_index = upper_bounds.searchsorted(node["threshold"], side="right") - 1
                is_other_side = missing_left != (node.get("missing") == "left")
                if not (is_other_side and self.grid.has_missing[node["feature"]]):
                    has_min_samples[index] |= allowed[index, offset, bin_index]

    def _scan_block(self, block: slice) -> Iterator[tuple[bool, Array, Mask]]:
        """For each missing side, yield the children's score by node, feature and last left bin, or
        -inf if the split is not required, and whether both children have enough rows.
        """
        regularization, totals = self.config.regularization, self.node_sums.T[:, :, None, None]
        min_cover = max(regularization.min_child_weight, self.hessian_floor)
        sums, missing_sums = self._sum_prefixes(block)
        min_count: Array | float = regularization.min_samples_leaf
        if self.estimates_counts and not self.grid.has_known_bins:
            # Each unknown bin adds an error of up to half a row.
            min_count = min_count + np.minimum(totals[COUNT], self.config.max_bins or 0) / 2
        has_missing = self.grid.has_missing[block, None]
        for missing_left in (False, True) if has_missing.any() else (False,):
            left = sums
            if missing_left:
                left = {field: sums[field] + missing_sums[field] for field in sums}
            # Estimated counts need not add up. LightGBM estimates that of the child without the
            # missing values, or else that of the right child.
            excess = sums[COUNT][..., -1:] - totals[COUNT]
            low = min_count + excess * (missing_left | ~has_missing)
            high = low + totals[COUNT] - 2 * min_count
            counts = left[COUNT]  # Integer counts have integer limits.
            allowed = (counts >= low.astype(counts.dtype)) & (counts <= high.astype(counts.dtype))
            covers = left.get(COVER, left[HESSIAN])
            required = allowed & self.grid.separable_mask[block]
            if not self.grid.tries_missing_only_split:  # Both children need a present value.
                required &= (sums[COUNT] > 0) & (sums[COUNT] < sums[COUNT][..., -2:-1])
            required &= covers >= min_cover
            required &= covers <= totals[COVER] - min_cover
            scores = self._compute_scores(left[GRADIENT], left[HESSIAN])
            scores += self._compute_scores(
                totals[GRADIENT] - left[GRADIENT], totals[HESSIAN] - left[HESSIAN]
            )
            required &= scores >= 0
            np.putmask(scores, ~required, -np.inf)
            yield missing_left, scores, allowed

    def _sum_prefixes(self, block: slice) -> tuple[dict[int, Array], dict[int, Array]]:
        """Return each field's sums up to each bin, by node and feature, and those of NaN's bin."""
        layout, codes = self.layout, self.codes[block]
        shape = layout.leaf_count, len(codes), self.grid.separable_mask.shape[1]
        indices = codes + layout.row_leaves * (shape[1] * shape[2])
        indices += np.arange(shape[1])[:, None] * shape[2]
        histograms, sums = {}, {}
        for field, values in self.field_values.items():
            weights = np.tile(values, shape[1])
            histograms[field] = np.bincount(indices.ravel(), weights, math.prod(shape)).reshape(
                shape
            )
            sums[field] = layout.sum_leaves(histograms[field], is_cumulative=True)
        if HESSIAN not in sums:
            sums[HESSIAN] = sums[COUNT] * self.entries[0, HESSIAN]
        if self.estimates_counts:
            cover_field = COVER if COVER in sums else HESSIAN
            totals = self.node_sums.T[:, :, None, None]
            counts = layout.sum_leaves(histograms[cover_field])
            counts *= totals[COUNT] / np.maximum(totals[COVER], np.finfo(float).tiny)
            if self.grid.has_known_bins:
                counts = np.add(counts, 0.5, out=counts).astype(np.int32)
            sums[COUNT] = counts.cumsum(axis=-1, dtype=counts.dtype)
        if not self.grid.has_missing[block].any():
            return sums, {}
        return sums, {field: np.diff(values[..., -2:]) for field, values in sums.items()}

    def _compute_scores(self, gradients: Array, hessians: Array) -> Array:
        """Return leaf scores, up to a constant factor."""
        regularization = self.statistics.regularization
        if regularization.reg_alpha or regularization.max_delta_step:
            return self.statistics.compute_leaf_scores(np.stack([gradients, hessians], axis=-1))
        scores = np.square(gradients)
        with np.errstate(all="ignore"):
            scores /= (
                hessians + regularization.reg_lambda if regularization.reg_lambda else hessians
            )
        return scores

    def _score_nodes(
        self, bins: RowIndices, missing_left: Mask, is_found: Mask, has_min_samples: Mask
    ) -> None:
        """Fill the caches. In each node, the entry after the last feature is the actual split."""
        grid, layout, (node_count, feature_count) = self.grid, self.layout, bins.shape
        left = np.zeros((node_count, feature_count + 1, self.entries.shape[1]))
        missing_bin, last_bins = grid.separable_mask.shape[1] - 1, bins.astype(self.codes.dtype)
        for index in np.flatnonzero(is_found.any(axis=1)).tolist():
            row_slice = layout.row_slices[index]
            is_left = self.codes[:, row_slice] <= last_bins[index, :, None]
            if missing_left[index].any():
                is_left |= (self.codes[:, row_slice] == missing_bin) & missing_left[index, :, None]
            left[index, :-1] = is_left.astype(np.float64) @ self.entries[row_slice]
        left[layout.leaf_count :, -1] = self.node_sums[[index for index, _ in layout.children]]
        shape = 2, node_count, feature_count + 1
        flat_left = left.reshape(-1, 1, left.shape[-1])
        totals = np.repeat(self.node_sums, feature_count + 1, axis=0)[:, None]
        sides = np.stack([flat_left[:, 0], totals[:, 0] - flat_left[:, 0]])
        gains, errors = np.reshape(self.statistics.compute_gains(flat_left, totals), shape)
        allowed, required = np.reshape(self.check_hessian_limits(sides), shape)
        if not self.estimates_counts:
            min_counts = sides[..., COUNT].min(axis=0).reshape(node_count, -1)
            allowed &= min_counts >= self.config.regularization.min_samples_leaf
        elif grid.has_known_bins:
            allowed[:, -1] &= has_min_samples
        required = (required & allowed)[:, :-1] & is_found
        lower_bounds = np.where(required, (gains - errors)[:, :-1], -np.inf)
        features = np.arange(feature_count)
        thresholds = grid.dense_upper_bounds[features, bins]
        categories, offsets = np.full(feature_count, None), np.zeros(feature_count, dtype=np.intp)
        for index, (node, rows) in enumerate(zip(layout.nodes, layout.node_rows)):
            candidates = SplitCandidates(
                features,
                thresholds[index],
                categories,
                missing_left[index],
                required[index],
                self.is_searched,
                offsets,
                left[index, :-1, None],
            )
            bounds = lower_bounds[index]
            self._cache[rows.tobytes()] = ScoredSplits(
                candidates, gains[index], errors[index], allowed[index], bounds, bounds
            )
            if is_split(node):
                self._actual_splits[id(node)] = SplitScore(
                    left[index, -1:],
                    gains[index, -1],
                    errors[index, -1],
                    allowed[index, -1] & self.is_searched[node["feature"]],
                )
