"""The CART classification tree: split each node where the Gini impurity falls most."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from boostref.algorithms.cart.feature_sampling import FeatureSampler
from boostref.core.dataset import SortedColumns
from boostref.core.growth import Split, TreeBuilder, TreeLimits, select_best_split
from boostref.core.numerics import is_close
from boostref.core.tree import Leaf, ThresholdCondition, Tree, compute_threshold
from boostref.core.types import Column, RowIndices


@dataclass(frozen=True)
class WeightedLabels:
    class_indices: Sequence[int]
    weights: Column
    class_count: int

    def sum_class_weights(self, rows: RowIndices) -> list[float]:
        class_weights = [0.0] * self.class_count
        for row in rows:
            class_weights[self.class_indices[row]] += self.weights[row]
        return class_weights


def grow_classification_tree(
    root: SortedColumns,
    labels: WeightedLabels,
    limits: TreeLimits,
    min_samples_leaf: int,
    feature_sampler: FeatureSampler | None = None,
) -> Tree[tuple[float, ...]]:
    """Fit a tree to the rows of `root`. Its leaves hold the probability of each class."""
    builder = TreeBuilder(root.columns, root.rows, root, limits)
    nodes = [builder.root]
    while nodes:
        for node in nodes:
            if len({labels.class_indices[row] for row in node.rows}) > 1:
                sorted_columns = node.parent_state.select_rows(node.rows)
                split = find_gini_split(sorted_columns, labels, min_samples_leaf, feature_sampler)
                builder.queue_split(node, split, sorted_columns)
        nodes = builder.apply_next_split()
    leaves = [make_classification_leaf(rows, labels) for rows in builder.get_leaf_rows()]
    return builder.build_tree(leaves)


def find_gini_split(
    node: SortedColumns,
    labels: WeightedLabels,
    min_samples_leaf: int,
    feature_sampler: FeatureSampler | None,
) -> Split | None:
    """Return a node's best split. Missing values are tried on the right and then on the left."""
    features = feature_sampler.draw_features(node) if feature_sampler else range(len(node.columns))
    total = labels.sum_class_weights(node.rows)
    splits = []
    for feature in features:
        splits.append(scan_gini_thresholds(node, feature, [], labels, total, min_samples_leaf))
        if node.has_missing_values(feature):
            missing = node.get_missing_rows(feature)
            splits.append(
                scan_gini_thresholds(node, feature, missing, labels, total, min_samples_leaf)
            )
    return select_best_split(splits)


def scan_gini_thresholds(
    node: SortedColumns,
    feature: int,
    missing_rows_on_left: RowIndices,
    labels: WeightedLabels,
    total: Sequence[float],
    min_samples_leaf: int,
) -> Split | None:
    """Move the rows to the left child in ascending order, and return the best split on the way."""
    left = labels.sum_class_weights(missing_rows_on_left)
    left_count, max_left_count = len(missing_rows_on_left), len(node.rows) - min_samples_leaf
    best_gain, best_values = -math.inf, None
    for row, value, next_value in node.iterate_sorted(feature):
        left[labels.class_indices[row]] += labels.weights[row]
        left_count += 1
        if value != next_value and min_samples_leaf <= left_count <= max_left_count:
            gain = compute_gini_gain(left, total)
            if gain > best_gain and not is_close(gain, best_gain):
                best_gain, best_values = gain, (value, next_value)
    if best_values is None:
        return None
    threshold = compute_threshold(*best_values)
    return Split(ThresholdCondition(feature, threshold, bool(missing_rows_on_left)), best_gain)


def compute_gini_gain(left: Sequence[float], total: Sequence[float]) -> float:
    """Return the fall in impurity, from each class's weight in the left child and in the node.

    Clause tree.gini: a node of weight W whose classes have the fractions p of it has the impurity
    W * (1 - sum of p**2). A classification split gains the node's impurity less that of its
    two children, and the split of largest gain is taken. By convention, the impurity may be the
    entropy -W * sum of p * ln(p) instead.

    That gain equals WL * WR / W times the squared distance between the children's fractions.

    >>> compute_gini_gain(left=[2.0, 0.0], total=[2.0, 2.0])
    2.0
    """
    left_weight, total_weight = math.fsum(left), math.fsum(total)
    right_weight = total_weight - left_weight
    if right_weight <= 0:
        return 0.0
    squared_distance = 0.0
    for class_left, class_total in zip(left, total):
        difference = class_left / left_weight - (class_total - class_left) / right_weight
        squared_distance += difference * difference
    return squared_distance * left_weight * right_weight / total_weight


def make_classification_leaf(rows: RowIndices, labels: WeightedLabels) -> Leaf[tuple[float, ...]]:
    """Return a leaf of class probabilities.

    Clause tree.class-shares: a classification leaf gives each class its fraction of the weight
    of the leaf's rows, and predicts a class of largest fraction.
    """
    class_weights = labels.sum_class_weights(rows)
    total_weight = math.fsum(class_weights)
    return Leaf(tuple([weight / total_weight for weight in class_weights]), cover=total_weight)
