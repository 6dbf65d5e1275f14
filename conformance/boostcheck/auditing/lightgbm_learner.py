"""Grow a tree with the LightGBM dialect, breaking each tie as a model's tree does."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import replace

from boostcheck.auditing.mismatch import (
    NodeMismatchError,
    format_node,
    format_split,
    verify_leaf_value,
)
from boostref.core.tree import Branch, Leaf, SplitCondition, ThresholdCondition
from boostref.dialects.lightgbm.arithmetic import LIBRARY_EPSILON
from boostref.dialects.lightgbm.learner import LeafState, QueuedSplit, TreeLearner
from boostref.dialects.lightgbm.search import SplitCandidate, is_gain_tied
from boostref.formats.trees import ImportedTree

LEAF_TOLERANCE = 2e-5
"""Relative to a leaf's value. The file rounds the learning rate and each penalty by up to 5e-6."""


class ReplayingLearner(TreeLearner):
    def verify_tree(
        self, tree: ImportedTree, feature_names: Sequence[str], unsplit_value: float, offset: float
    ) -> None:
        """Raise NodeMismatchError at the first incorrect node of `tree`, in growth order.

        Its leaves include the base score `offset`. A tree without a split has `unsplit_value`.
        """
        self.tree, self.feature_names = tree, feature_names
        self.tree_indices = {0: 0}
        """For each node of the learner, the index of the same node in `tree`."""
        self.grow_tree()
        for leaf in self.leaves.values():
            node_index = self.tree_indices[leaf.node.index]
            node, step = tree.nodes[node_index], self.parameters.learning_rate * leaf.value
            expected = step + offset if len(self.leaves) > 1 else unsplit_value
            if isinstance(node, Branch):
                raise NodeMismatchError(
                    node_index, format_node(Leaf(expected), ()), format_node(node, feature_names)
                )
            tolerance = self.compute_tolerance(leaf) + 1e-12 * abs(expected)
            verify_leaf_value(node_index, expected, node.value, tolerance)

    def compute_tolerance(self, leaf: LeafState) -> float:
        """Allow for the rounding of the parameters, and of each row's gradient to float32."""
        parameters, gradients = self.parameters, self.derivatives.gradients
        gradient_error = 2.0**-23 * math.fsum(abs(gradients[row]) for row in leaf.node.rows)
        gradient_error += LEAF_TOLERANCE * parameters.lambda_l1
        denominator = leaf.total.hessian + parameters.lambda_l2 + 2 * LIBRARY_EPSILON
        if 0 < parameters.max_delta_step <= abs(leaf.value):
            gradient_error = 0.0
        error = LEAF_TOLERANCE * abs(leaf.value) + gradient_error / denominator
        return parameters.learning_rate * error

    def apply_split(self, queued: QueuedSplit) -> list[LeafState]:
        queued = self.select_tied_leaf(queued)
        node_index = self.tree_indices[queued.leaf.node.index]
        node, best = self.tree.nodes[node_index], queued.candidate
        if isinstance(node, Leaf) or not self.is_tied_condition(queued, node.condition):
            expected = format_split(best.condition, self.feature_names)
            raise NodeMismatchError(node_index, expected, format_node(node, self.feature_names))
        if node.condition != best.condition:
            queued = replace(queued, candidate=self.make_candidate(queued, node.condition))
        children = super().apply_split(queued)
        left_index, right_index = sorted(child.node.index for child in children)
        self.tree_indices |= {left_index: node.left, right_index: node.right}
        return children

    def select_tied_leaf(self, best: QueuedSplit) -> QueuedSplit:
        """Of the leaves whose gain is tied with `best`, dequeue the one that `tree` split first."""
        tied = [other for other in self.queue if is_gain_tied(other.candidate, best.candidate)]
        selected = min([best, *tied], key=self.get_split_order)
        if selected is not best:
            self.queue = [best, *(other for other in self.queue if other is not selected)]
            heapq.heapify(self.queue)
        return selected

    def get_split_order(self, queued: QueuedSplit) -> float:
        node_id = self.tree.node_ids[self.tree_indices[queued.leaf.node.index]]
        return node_id if node_id >= 0 else math.inf

    def is_tied_condition(self, queued: QueuedSplit, condition: SplitCondition) -> bool:
        return condition in (queued.candidate.condition, *queued.candidate.tied_conditions)

    def make_candidate(self, queued: QueuedSplit, condition: SplitCondition) -> SplitCandidate:
        """Return the candidate of a tied `condition`, with the sums of its own left child."""
        parameters = self.parameters
        rows, _ = condition.partition_rows(self.builder.columns, queued.leaf.node.rows)
        has_cat_l2 = not isinstance(condition, ThresholdCondition) and (
            len(self.features[condition.feature].category_codes) > parameters.max_cat_to_onehot
        )
        reg_lambda = parameters.lambda_l2 + (parameters.cat_l2 if has_cat_l2 else 0)
        return replace(
            queued.candidate,
            condition=condition,
            left_gradient=math.fsum(self.derivatives.gradients[row] for row in rows),
            left_hessian=math.fsum(self.derivatives.hessians[row] for row in rows)
            + LIBRARY_EPSILON,
            regularization=replace(queued.candidate.regularization, reg_lambda=reg_lambda),
        )
