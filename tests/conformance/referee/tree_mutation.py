"""Inject one fault into a library's exported trees, where it is certainly a violation."""

import copy
from dataclasses import dataclass

import numpy as np

from boostcheck.referee.objectives import iterate_round_objectives
from boostcheck.referee.split_candidates import FeatureGrid
from boostcheck.referee.split_scoring import SplitScorer
from boostcheck.referee.symmetric import LevelScores, index_distinct_columns
from boostcheck.trees.traversal import (
    compute_left_mask,
    find_leaf_indices,
    predict_staged_scores,
    traverse_tree,
)

STOP_CLAUSES = {"tree.keeps-splitting", "newton.gamma"}
SPLIT_CLAUSES = {"tree.best-split", "tree.gini", "newton.gain"}
LEAF_CLAUSES = {"tree.leaf-value", "tree.class-shares", "gradient.leaf-value", "newton.leaf-value"}


@dataclass(frozen=True)
class MutatedModel:
    """The referee must report `round`, one of `clauses` and, unless it is None, `node`."""

    trees: dict
    round: int
    clauses: set
    node: int | None = None


def is_less_beyond_tolerance(smaller, larger):
    return smaller < larger - 0.01 * abs(larger) - 1e-3


class TreeMutator:
    """Each `iterate_*_mutations` method lists one kind of mutation of a round's first tree."""

    def __init__(self, trees, round_number, dataset, config):
        self.trees, self.round_number, self.config = trees, round_number, config
        self.X, self.rows = np.array(dataset.columns).T, np.arange(len(dataset.targets))
        scores = predict_staged_scores(trees, self.X)[round_number - 1]
        candidate_objectives = list(iterate_round_objectives(dataset, scores, config, round_number))
        self.objective = candidate_objectives[0][0]
        self.scorer = SplitScorer(
            FeatureGrid(self.X, self.rows, config, None), self.objective.statistics, config
        )
        self.tree = trees["rounds"][round_number - 1][0]
        self.nodes = [
            visit for visit in traverse_tree(self.tree, self.X, self.rows) if len(visit[2])
        ]
        self.is_symmetric = config.algorithm == "ordered_boosting"
        # If a robust loss has several subgradients, the set of incorrect splits is undetermined.
        has_zero_residual = np.isclose(scores[:, 0], dataset.targets, atol=1e-5).any()
        is_nondifferentiable = has_zero_residual and config.loss in ("absolute_error", "quantile")
        self.has_unique_gradients = len(candidate_objectives) == 1 and not is_nondifferentiable

    def apply_mutation(self, changes, clauses, node):
        trees = copy.deepcopy(self.trees)
        for tree in trees["rounds"][self.round_number - 1][: None if self.is_symmetric else 1]:
            for node_index, change in changes.items():
                tree[node_index] = change if "value" in change else tree[node_index] | change
        return MutatedModel(trees, self.round_number, clauses, None if self.is_symmetric else node)

    def iterate_leaf_mutations(self):
        """Shift a leaf value above its upper bound, by 1% of its magnitude or by 0.01."""
        for node_index, _, rows in self.nodes:
            if "value" in self.tree[node_index]:
                value = np.array(self.tree[node_index]["value"])
                span = (
                    self.objective.compute_leaf(rows).high - self.objective.compute_leaf(rows).low
                )
                shifted_value = value + span.max() + 0.01 * np.maximum(1, np.abs(value))
                if self.has_unique_gradients:
                    yield {node_index: {"value": shifted_value.tolist()}}, LEAF_CLAUSES, node_index

    def iterate_split_mutations(self):
        """Replace a split by the best candidate whose gain is at least 1% lower."""
        if self.is_symmetric:
            yield from self._iterate_level_mutations()
            return
        for node_index, rows, gain in self._iterate_splits():
            scored = self.scorer.score_splits(rows)
            suboptimal = np.flatnonzero(
                is_less_beyond_tolerance(scored.gains, gain) & scored.allowed
            )
            if len(suboptimal) and gain > self.config.regularization.gamma + 1e-3:
                condition = scored.candidates.get_condition(
                    suboptimal[scored.gains[suboptimal].argmax()]
                )
                yield {node_index: condition}, SPLIT_CLAUSES, node_index

    def iterate_stop_mutations(self):
        """Replace a split whose gain exceeds gamma by a leaf."""
        if self.is_symmetric:
            if last_level := self._find_last_level():
                node_indices, level, score = last_level
                partition = index_distinct_columns(
                    np.array([self._find_truncated_leaf_indices(node_indices)])
                )
                totals = np.array(
                    [
                        self.objective.statistics.sum_rows(self.rows[partition == leaf_index])
                        for leaf_index in set(partition)
                    ]
                )
                if is_less_beyond_tolerance(level.compute_scores(totals[None])[0][0], score):
                    changes = {node_index: {"value": 0.0} for node_index in node_indices}
                    yield changes, STOP_CLAUSES | {"ordered.symmetric"}, None
            return
        for node_index, _, gain in self._iterate_splits():
            if is_less_beyond_tolerance(self.config.regularization.gamma, gain):
                value = self.objective.compute_leaf(self.rows).low.squeeze().tolist()
                # Under max_leaf_nodes or pruning, removing a split can make other nodes
                # incorrect too, and they may be reported first.
                is_only_violation = (
                    not self.config.max_leaves and self.config.get_option("gamma") == "stops"
                )
                yield (
                    {node_index: {"value": value}},
                    STOP_CLAUSES,
                    node_index if is_only_violation else None,
                )

    def is_split_optional(self, changes):
        """Return whether the split satisfies min_samples_leaf under only some count estimates."""
        if not self.config.has_estimated_row_counts:
            return False
        rows, gain = next(
            (rows, gain)
            for node_index, rows, gain in self._iterate_splits()
            if node_index in changes
        )
        scored = self.scorer.score_splits(rows)
        return np.isneginf(scored.gain_lower_bounds[np.isclose(scored.gains, gain)]).all()

    def _iterate_splits(self):
        for node_index, _, rows in self.nodes if self.has_unique_gradients else ():
            if "feature" in (node := self.tree[node_index]):
                yield node_index, rows, self.scorer.score_split(node, rows).gain

    def _find_truncated_leaf_indices(self, node_indices):
        truncated_tree = [
            {"value": 0} if node_index in node_indices else node
            for node_index, node in enumerate(self.tree)
        ]
        return find_leaf_indices(truncated_tree, self.X)

    def _find_last_level(self):
        """Return the deepest splits, the scores of all candidates there, and the actual score."""
        depths = {
            node_index: depth
            for node_index, depth, _ in traverse_tree(self.tree, self.X, self.rows)
        }
        node_indices = [
            node_index for node_index, depth in depths.items() if depth == max(depths.values()) - 1
        ]
        node_indices = [
            node_index for node_index in node_indices if "feature" in self.tree[node_index]
        ]
        if not node_indices:
            return None
        level = LevelScores(
            index_distinct_columns(np.array([self._find_truncated_leaf_indices(node_indices)])),
            self.rows,
            self.scorer,
        )
        actual_mask = compute_left_mask(self.tree[node_indices[0]], self.X, self.rows)
        for split_index, score in enumerate(level.scores):
            if (
                compute_left_mask(level.candidates.get_condition(split_index), self.X, self.rows)
                == actual_mask
            ).all():
                return node_indices, level, score
        return None

    def _iterate_level_mutations(self):
        if last_level := self._find_last_level():
            node_indices, level, score = last_level
            suboptimal = np.flatnonzero(
                is_less_beyond_tolerance(level.scores, score) & level.splits_any_leaf
            )
            if len(suboptimal):
                condition = level.candidates.get_condition(
                    suboptimal[level.scores[suboptimal].argmax()]
                )
                # Other tied levels may give this partition; then the leaf values are incorrect.
                yield (
                    dict.fromkeys(node_indices, condition),
                    STOP_CLAUSES | LEAF_CLAUSES | {"ordered.symmetric"},
                    None,
                )
