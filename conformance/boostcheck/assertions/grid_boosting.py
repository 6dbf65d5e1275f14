"""The final predictions of least-squares boosting on a grid, for any number of rounds.

The referee needs the trees or the scores of every round. This needs neither, since it trains
independently and detects the near-ties at which a correct implementation could diverge.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from boostcheck.assertions.evidence import Expectation
from boostcheck.contract import Array, tolerances

RESIDUAL_ERROR = 32 * tolerances.EPSILON["float32"]
"""A bound on the rounding error of a residual, as a fraction of the largest target."""


class NearTieError(Exception):
    """Rounding could change the choice of a split."""


@dataclass(frozen=True)
class Grid:
    """Each combination of feature values, with its row count and its target.

    A set of cells is a mask of 0 and 1. Every node is a box, so distinct splits of it differ.
    """

    cells: Array
    counts: Array
    targets: Array

    def list_left_masks(self) -> Array:
        return np.array(
            [column <= value for column in self.cells.T for value in np.unique(column)[:-1]],
            dtype=np.float64,
        )


def compute_boosted_scores(
    grid: Grid, base_score: float, params: Mapping[str, Any], is_symmetric: bool
) -> Expectation:
    """Return each cell's final score. `learning_rate` must be at most 2.

    No round increases the squared error, so after a near-tie that error bounds every residual.
    """
    grower = TreeGrower(grid, params, is_symmetric)
    tolerance = compute_round_tolerance(params["n_estimators"], grid.targets)
    residuals = grid.targets - base_score
    for _ in range(params["n_estimators"]):
        try:
            leaves = grower.grow_tree(residuals)
        except NearTieError:
            bound = np.sqrt(grid.counts @ residuals**2 / grid.counts.min())
            return Expectation(grid.targets, tolerance + bound)
        values = leaves @ (grid.counts * residuals) / (leaves @ grid.counts + params["reg_lambda"])
        residuals = residuals - params["learning_rate"] * values @ leaves
    return Expectation(grid.targets - residuals, tolerance)


def compute_round_tolerance(round_count: int, *values: Any) -> float:
    """Return the float32 tolerance, scaled up for more roundings than 100 rounds have."""
    return tolerances.compute_absolute_tolerance("float32", *values) * max(1, round_count / 100)


class TreeGrower:
    """Grows a tree best-first, which is the depth-wise tree unless `max_leaf_nodes` binds."""

    def __init__(self, grid: Grid, params: Mapping[str, Any], is_symmetric: bool) -> None:
        self.counts, self.left_masks = grid.counts, grid.list_left_masks()
        self.reg_lambda, self.is_symmetric = params["reg_lambda"], is_symmetric
        self.max_depth = params["max_depth"] or len(grid.counts)
        self.max_leaf_count = params["max_leaf_nodes"] or len(grid.counts)
        self.is_order_relevant = self.max_leaf_count < min(2**self.max_depth, len(grid.counts))
        self.residual_error = RESIDUAL_ERROR * np.abs(grid.targets).max()

    def grow_tree(self, residuals: Array) -> Array:
        """Return the mask of each leaf."""
        leaves, depths = np.ones((1, len(residuals))), np.zeros(1)
        while len(leaves) < self.max_leaf_count:
            gains = self._compute_gains(leaves, residuals)
            gains[depths >= self.max_depth] = -np.inf
            if np.isneginf(gains).all():
                break
            if self.is_symmetric:
                is_valid = np.isfinite(gains)
                totals = np.where(is_valid.any(axis=0), gains.sum(axis=0, where=is_valid), -np.inf)
                split_index = self._select_best(totals, self.counts.sum())
                is_split = np.ones(len(leaves), dtype=bool)
            else:
                leaf_index = int(gains.max(axis=1).argmax())
                if self.is_order_relevant:
                    self._select_best(gains.max(axis=1), self.counts.sum())
                split_index = self._select_best(gains[leaf_index], leaves[leaf_index] @ self.counts)
                is_split = np.arange(len(leaves)) == leaf_index
            if split_index is None:
                break
            left = leaves[is_split] * self.left_masks[split_index]
            leaves = np.vstack([leaves[~is_split], left, leaves[is_split] - left])
            depths = np.concatenate([depths[~is_split], *[depths[is_split] + 1] * 2])
            leaves, depths = leaves[leaves.any(axis=1)], depths[leaves.any(axis=1)]
        return leaves

    def _compute_gains(self, leaves: Array, residuals: Array) -> Array:
        """Return the gain of each split of each leaf, or -inf if a child would be empty."""
        counts, sums = leaves * self.counts, leaves * self.counts * residuals
        count, total = counts.sum(axis=1, keepdims=True), sums.sum(axis=1, keepdims=True)
        left_count, left_sum = counts @ self.left_masks.T, sums @ self.left_masks.T
        with np.errstate(all="ignore"):
            gains = (
                left_sum**2 / (left_count + self.reg_lambda)
                + (total - left_sum) ** 2 / (count - left_count + self.reg_lambda)
                - total**2 / (count + self.reg_lambda)
            )
        return np.array(np.where((left_count > 0) & (left_count < count), gains, -np.inf))

    def _select_best(self, gains: Array, row_count: float) -> int | None:
        """Return the index of the largest gain, or None if it is negative."""
        signed_roots = np.append(np.sign(gains) * np.sqrt(np.abs(gains)), 0.0)
        second, best = np.argsort(signed_roots)[-2:]
        if signed_roots[best] - signed_roots[second] < self.residual_error * np.sqrt(row_count):
            raise NearTieError
        return None if best == len(gains) else int(best)
