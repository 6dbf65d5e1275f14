"""Find every stump that is optimal, within rounding error, for a set of sample weights."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from boostcheck.contract import Array
from boostcheck.referee import rounding
from boostcheck.referee.config import VerifierConfig
from boostcheck.referee.entropy import use_entropy
from boostcheck.referee.gradient_statistics import GRADIENT, build_gradient_statistics
from boostcheck.referee.split_candidates import FeatureGrid, SplitCandidates
from boostcheck.referee.split_scoring import SplitScorer
from boostcheck.trees.traversal import Mask, Node, compute_left_mask

GRID_STEPS = 10
ALWAYS_LEFT: Node = {"feature": 0, "threshold": np.inf}


@dataclass(frozen=True)
class CandidateStump:
    condition: Node
    predictions: Array


class StumpSearch:
    """`labels` are -1 and +1. `error_bound` bounds the relative error of each of `weights`."""

    def __init__(
        self,
        grid: FeatureGrid,
        labels: Array,
        weights: Array,
        error_bound: float,
        config: VerifierConfig,
    ) -> None:
        self.grid, self.error_bound, self.config = grid, error_bound, config
        self.rows = np.arange(len(labels))
        self.label_sum = weights @ labels
        # For two classes, Gini impurity is half the squared error of labels -1 and +1.
        column = weights[:, None]
        errors = error_bound * column
        statistics = build_gradient_statistics(
            column * labels[:, None],
            column,
            errors,
            errors,
            config.regularization,
            config.precision,
        )
        if config.get_option("stump") == "entropy":
            statistics = use_entropy(statistics)
        self.scored = SplitScorer(grid, statistics, config).score_splits(self.rows)

    def find_best_stumps(self) -> list[CandidateStump]:
        """Return one optimal stump for each distinct vector of predictions."""
        option = self.config.get_option("stump")
        if option in ("gini", "entropy"):
            stumps = self._iterate_min_impurity_stumps()
        else:
            stumps = self._iterate_min_error_stumps(uses_grid=option == "grid")
        return list({stump.predictions.tobytes(): stump for stump in stumps}.values())

    def _iterate_min_impurity_stumps(self) -> Iterator[CandidateStump]:
        scored = self.scored
        best_gain = scored.gain_lower_bounds.max(initial=-np.inf)
        if best_gain <= rounding.GAIN_FLOOR:
            for label in self._list_majority_labels(self.label_sum):
                yield self._make_stump(ALWAYS_LEFT, label, label)
        for split_index in np.flatnonzero(scored.gains + scored.errors >= best_gain):
            condition = scored.candidates.get_condition(int(split_index))
            left_sum = scored.candidates.left[split_index, 0, GRADIENT]
            for left in self._list_majority_labels(left_sum):
                for right in self._list_majority_labels(self.label_sum - left_sum):
                    yield self._make_stump(condition, left, right)

    def _list_majority_labels(self, label_sum: float) -> list[float]:
        return [label for label in (-1.0, 1.0) if label * label_sum >= -self.error_bound]

    def _iterate_min_error_stumps(self, uses_grid: bool) -> Iterator[CandidateStump]:
        """A stump's edge, 1 - 2 * error, is the weighted sum of label times prediction.

        A constant stump is an optional candidate, and a required one for grid stumps.
        """
        candidates = self.scored.candidates
        edges = 2 * candidates.left[:, 0, GRADIENT] - self.label_sum
        allowed, required = np.ones_like(candidates.required), candidates.required
        if uses_grid:
            allowed, required = self._match_grid_thresholds(candidates)
        best_edge = np.abs(edges[required]).max(initial=abs(self.label_sum) if uses_grid else 0.0)
        min_edge = best_edge - 2 * self.error_bound
        for label in (-1.0, 1.0):
            for split_index in np.flatnonzero(allowed & (label * edges >= min_edge)):
                yield self._make_stump(candidates.get_condition(int(split_index)), label, -label)
            if label * self.label_sum >= min_edge:
                yield self._make_stump(ALWAYS_LEFT, label, label)

    def _match_grid_thresholds(self, candidates: SplitCandidates) -> tuple[Mask, Mask]:
        """Return the splits that a grid threshold produces under some rounding, and under all."""
        allowed, required = [], []
        for feature, low in zip(candidates.features, candidates.thresholds):
            values = self.grid.feature_bins[feature].upper_bounds
            high = values[values > low][0]
            thresholds = np.linspace(values[0], values[-1], GRID_STEPS + 1)
            tolerance = rounding.UNIT_ERROR[self.config.precision] * np.abs(values).max()
            is_near = (thresholds >= low - tolerance) & (thresholds < high + tolerance)
            is_inside = (thresholds > low + tolerance) & (thresholds < high - tolerance)
            allowed.append(is_near.any())
            required.append(is_inside.any() or low == values[0])
        return np.array(allowed, dtype=bool), np.array(required, dtype=bool)

    def _make_stump(self, condition: Node, left: float, right: float) -> CandidateStump:
        is_left = compute_left_mask(condition, self.grid.X, self.rows)
        return CandidateStump(condition, np.where(is_left, left, right))
