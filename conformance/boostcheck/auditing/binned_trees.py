"""Verify trees with the referee, on the bins and the derivatives of a dialect."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from boostcheck.auditing.training_data import TrainingData
from boostcheck.contract import Array
from boostcheck.errors import UsageError
from boostcheck.referee import rounding
from boostcheck.referee.config import VerifierConfig, fill_disabled_values
from boostcheck.referee.gradient_statistics import build_gradient_statistics
from boostcheck.referee.histogram_scoring import HistogramScorer
from boostcheck.referee.objectives import TreeObjective
from boostcheck.referee.split_candidates import FeatureGrid
from boostcheck.referee.trees import verify_tree
from boostcheck.referee.violations import SpecViolationError
from boostcheck.trees.traversal import predict_round
from boostref.algorithms.xgboost.objective import Regularization
from boostref.core.dataset import Schema
from boostref.core.losses.base import Derivatives
from boostref.core.tree import Branch, ThresholdCondition, Tree
from boostref.core.types import RowIndices
from boostref.formats.model import ImportedBooster
from boostref.models.export import export_tree

THRESHOLD_TOLERANCE = 2.0**-22
"""Relative to the adjacent values, which training may have read as float32."""


class BinnedReferee:
    """Accepts any tree that is correct up to ties and rounding. `X` has only numeric features."""

    def __init__(
        self,
        X: Array,
        bin_thresholds: Sequence[Sequence[float]],
        learning_rate: float,
        max_depth: int,
        max_leaves: int,
        regularization: Regularization,
        conventions: Mapping[str, str],
        exemptions: Iterable[str] = (),
    ) -> None:
        self.config = VerifierConfig(
            algorithm="histogram_boosting",
            loss="",  # The derivatives are given.
            alpha=0.0,
            learning_rate=learning_rate,
            max_depth=max_depth if max_depth > 0 else None,
            max_leaves=max_leaves or None,
            max_bins=None,
            regularization=regularization,
            conventions=conventions,
            exemptions=frozenset(exemptions),
            params=fill_disabled_values({}),
        )
        self.grid = FeatureGrid(X, np.arange(len(X)), self.config, known_thresholds=bin_thresholds)
        self.thresholds = [{*thresholds, np.inf, -np.inf} for thresholds in bin_thresholds]

    def accepts_tree(
        self, tree: Tree[float], rows: RowIndices, features: Iterable[int], derivatives: Derivatives
    ) -> bool:
        """Return whether `tree` is correct for these sampled `rows` and `features`."""
        if self.config.regularization.max_delta_step:
            return False  # The error bound of a leaf is that of its value before clipping.
        nodes = export_numeric_tree(tree)
        if nodes is None or any(
            node["threshold"] not in self.thresholds[node["feature"]]
            for node in nodes
            if "feature" in node
        ):
            return False
        gradients = np.array(derivatives.gradients)[:, None]
        hessians = np.array(derivatives.hessians)[:, None]
        # Both libraries round each derivative and gain to float32, and add in float64.
        unit_error = rounding.UNIT_ERROR["float32"]
        statistics = build_gradient_statistics(
            gradients,
            hessians,
            unit_error * np.abs(gradients),
            unit_error * hessians,
            self.config.regularization,
            "float64",
        )
        row_indices = self.grid.rows if len(rows) == len(gradients) else np.array(rows, np.intp)
        if not len(row_indices):
            return False
        scorer = HistogramScorer(self.grid, statistics, self.config, nodes, row_indices, features)
        objective = TreeObjective([0], statistics, statistics, self.config)
        try:
            verify_tree(nodes, row_indices, objective, scorer)
        except SpecViolationError:
            return False
        return True


def export_numeric_tree(tree: Tree[float]) -> list[dict[str, Any]] | None:
    """Return `tree` in the tree JSON format, or None if it has a categorical split."""
    for node in tree.nodes:
        if isinstance(node, Branch) and not isinstance(node.condition, ThresholdCondition):
            return None
    return export_tree(tree, Schema(0, None, {}))


def predict_tree(tree: Tree[float], X: Array, columns: Sequence[list[float]]) -> Array:
    """Return each row's leaf value. `X` and `columns` hold the same data."""
    if (nodes := export_numeric_tree(tree)) is None:
        return np.array(tree.predict_columns(columns))
    return predict_round([nodes], X)[:, 0]


class ThresholdMatcher:
    """Matches a model's thresholds to the bin thresholds that the data gives."""

    def __init__(self, X: Array, bin_thresholds: Sequence[Sequence[float]]) -> None:
        self.values = [np.unique(column[np.isfinite(column)]) for column in X.T]
        self.bin_thresholds = list(map(np.array, bin_thresholds))
        self.threshold_sets = list(map(set, bin_thresholds))

    def find_threshold(self, feature: int, threshold: float) -> float | None:
        """Return the bin threshold that differs only by rounding and separates the same values."""
        if threshold in self.threshold_sets[feature] or abs(threshold) >= 1e38:
            return threshold
        values, thresholds = self.values[feature], self.bin_thresholds[feature]
        if not len(thresholds) or not len(values):
            return None
        nearest = float(thresholds[np.abs(thresholds - threshold).argmin()])
        index, nearest_index = values.searchsorted([threshold, nearest], side="right")
        magnitude = np.abs(values[max(index - 1, 0) : index + 1]).max()
        is_close = abs(nearest - threshold) <= THRESHOLD_TOLERANCE * magnitude
        return nearest if is_close and index == nearest_index else None

    def replace_thresholds[T: Tree[float]](self, tree: T) -> T:
        nodes = list(tree.nodes)
        for index, node in enumerate(nodes):
            if isinstance(node, Branch) and isinstance(node.condition, ThresholdCondition):
                threshold = self.find_threshold(node.condition.feature, node.condition.threshold)
                if threshold is not None and threshold != node.condition.threshold:
                    condition = replace(node.condition, threshold=threshold)
                    nodes[index] = replace(node, condition=condition)
        return replace(tree, nodes=tuple(nodes))

    def validate_column_order(self, model: ImportedBooster, data: TrainingData) -> None:
        """Reject columns matched by index if a feature's thresholds are another column's."""
        if not data.matches_by_index:
            return
        thresholds: dict[int, set[float]] = {}
        for node in (node for trees in model.rounds for tree in trees for node in tree.nodes):
            if isinstance(node, Branch) and isinstance(node.condition, ThresholdCondition):
                thresholds.setdefault(node.condition.feature, set()).add(node.condition.threshold)
        for feature, name in enumerate(data.feature_names):
            used_thresholds = thresholds.get(feature, ())
            if self._has_thresholds(feature, used_thresholds):
                continue
            for other, other_name in enumerate(data.feature_names):
                if self._has_thresholds(other, used_thresholds):
                    raise UsageError(
                        f"the model has no feature names, and the thresholds of its feature "
                        f"{feature} are those of column {other_name!r}, not {name!r}; list the "
                        "features in training order with --features"
                    )

    def _has_thresholds(self, feature: int, thresholds: Iterable[float]) -> bool:
        return all(self.find_threshold(feature, value) is not None for value in thresholds)
