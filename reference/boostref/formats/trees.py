"""Assemble the nodes of a model file into trees, and the trees into rounds."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from boostref.core.tree import Branch, CategoryCondition, Leaf, ThresholdCondition, Tree

type Node = Branch | Leaf[float]
type CategoryLabels = Mapping[int, Mapping[int, Hashable]]
"""For each categorical feature, the labels that the file stores, by the library's category id."""


@dataclass(frozen=True)
class ImportedTree(Tree[float]):
    """A tree, with the indices by which the model file identifies it and its nodes."""

    file_index: int
    node_ids: tuple[int, ...]
    """The id in the file of each of `nodes`."""
    file_thresholds: Mapping[int, float] = field(repr=False)
    """By node id, the threshold as the file states it, for the library's own comparison."""

    def scale_leaves(self, factor: float) -> Self:
        """Return the tree with its leaves multiplied by `factor`. They must then be finite."""
        for node_id, node in zip(self.node_ids, self.nodes):
            if isinstance(node, Leaf) and not math.isfinite(factor * node.value):
                raise ValueError(f"node {node_id}: the leaf {node.value} * {factor} is not finite")
        return self.replace_leaf_values([factor * value for value in self.get_leaf_values()])


type Rounds = tuple[tuple[ImportedTree, ...], ...]


def build_tree(
    file_index: int, nodes: Mapping[int, Node], file_thresholds: Mapping[int, float], root: int = 0
) -> ImportedTree:
    """Return the nodes that `root` reaches, in breadth-first order. `nodes` is keyed by id."""
    node_ids = [root]
    node_indices = {root: 0}
    ordered_nodes = []
    for node_id in node_ids:
        node = nodes[node_id]
        if isinstance(node, Branch):
            for child_id in (node.left, node.right):
                if child_id not in nodes:
                    raise ValueError(f"node {node_id}: child {child_id} does not exist")
                if child_id in node_indices:
                    raise ValueError(
                        f"node {node_id}: child {child_id} is the root or has another parent, "
                        "so the tree has a cycle or a shared node"
                    )
                node_indices[child_id] = len(node_ids)
                node_ids.append(child_id)
            node = replace(node, left=node_indices[node.left], right=node_indices[node.right])
        ordered_nodes.append(node)
    return ImportedTree(tuple(ordered_nodes), file_index, tuple(node_ids), file_thresholds)


def group_rounds(trees_by_output: Sequence[Sequence[ImportedTree]]) -> Rounds:
    """Return rounds of one tree for each output."""
    tree_counts = [len(trees) for trees in trees_by_output]
    if len(set(tree_counts)) > 1:
        raise ValueError(
            "every output must have the same number of trees, but they have from "
            f"{min(tree_counts)} to {max(tree_counts)}"
        )
    return tuple(zip(*trees_by_output))


def collect_category_ids(rounds: Rounds, labels: CategoryLabels) -> dict[int, tuple[int, ...]]:
    """Return the sorted ids of each categorical feature: those with a label or in a split."""
    category_ids = {feature: set(feature_labels) for feature, feature_labels in labels.items()}
    numeric_features = set()
    for trees in rounds:
        for tree in trees:
            for node in tree.nodes:
                match node:
                    case Branch(CategoryCondition(feature, categories)):
                        category_ids.setdefault(feature, set()).update(map(int, categories))
                    case Branch(ThresholdCondition(feature)):
                        numeric_features.add(feature)
    if mixed_features := numeric_features & category_ids.keys():
        raise ValueError(
            f"feature {min(mixed_features)} is categorical and also has a numeric split, "
            "which is not supported"
        )
    return {feature: tuple(sorted(ids)) for feature, ids in sorted(category_ids.items())}


def encode_category_splits(rounds: Rounds, category_ids: Mapping[int, Sequence[int]]) -> Rounds:
    """Replace each category id in a split by its code, which is its index in `category_ids`."""
    codes = {feature: get_category_codes(ids) for feature, ids in category_ids.items()}
    return tuple(tuple(encode_tree(tree, codes) for tree in trees) for trees in rounds)


def get_category_codes(category_ids: Sequence[int]) -> dict[float, float]:
    return {category_id: float(code) for code, category_id in enumerate(category_ids)}


def encode_tree(tree: ImportedTree, codes: Mapping[int, Mapping[float, float]]) -> ImportedTree:
    nodes = []
    for node in tree.nodes:
        if isinstance(node, Branch) and isinstance(condition := node.condition, CategoryCondition):
            feature_codes = codes[condition.feature]
            categories = frozenset(feature_codes[category] for category in condition.categories)
            node = replace(node, condition=replace(condition, categories=categories))
        nodes.append(node)
    return replace(tree, nodes=tuple(nodes))
