"""Traverse trees in the tree JSON format, and compute their predictions."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from boostcheck.contract import Array

type Node = Mapping[str, Any]
type Tree = Sequence[Node]
type Side = Literal["left", "right"]
type RowIndices = NDArray[np.intp]
type Mask = NDArray[np.bool_]

SIDES: tuple[Side, Side] = ("left", "right")


def is_split(node: Node) -> bool:
    return "feature" in node


def get_child_indices(node: Node) -> list[int]:
    """Return the indices of the left and right children, or an empty list for a leaf."""
    return [node[side] for side in SIDES] if is_split(node) else []


def iterate_nodes(tree: Tree) -> Iterator[tuple[int, int]]:
    """Yield the index and depth of each node, in breadth-first order."""
    queue = deque([(0, 0)])
    while queue:
        node_index, depth = queue.popleft()
        yield node_index, depth
        queue.extend((child, depth + 1) for child in get_child_indices(tree[node_index]))


def traverse_tree(tree: Tree, X: Array, rows: RowIndices) -> Iterator[tuple[int, int, RowIndices]]:
    """Yield each node's index, its depth and the `rows` that reach it, breadth-first."""
    rows_by_node = {0: rows}
    for node_index, depth in iterate_nodes(tree):
        node, node_rows = tree[node_index], rows_by_node.pop(node_index)
        yield node_index, depth, node_rows
        if is_split(node):
            children = partition_rows(node, X, node_rows)
            rows_by_node.update(zip(get_child_indices(node), children))


def compute_left_mask(node: Node, X: Array, rows: RowIndices) -> Mask:
    """Evaluate a split condition on `rows`. Missing values go right unless `missing` is "left"."""
    values = X[:, node["feature"]][rows]
    if "categories" in node:
        is_left = np.isin(values, node["categories"])
    else:
        is_left = values <= node["threshold"]
    return np.asarray(is_left | np.isnan(values) if node.get("missing") == "left" else is_left)


def partition_rows(node: Node, X: Array, rows: RowIndices) -> tuple[RowIndices, RowIndices]:
    """Return the rows of the left child and those of the right child."""
    is_left = compute_left_mask(node, X, rows)
    return rows.compress(is_left), rows.compress(~is_left)


def find_path(tree: Tree, node_index: int) -> list[tuple[Node, Side]]:
    """Return each split from the root to `node_index`, with the side that leads there."""
    parents = {
        child: (parent_index, side)
        for parent_index, _ in iterate_nodes(tree)
        for side, child in zip(SIDES, get_child_indices(tree[parent_index]))
    }
    path = []
    while node_index in parents:
        node_index, side = parents[node_index]
        path.append((tree[node_index], side))
    return path[::-1]


def find_leaf_indices(tree: Tree, X: Array) -> RowIndices:
    """Return the node index of each row's leaf."""
    leaf_indices = np.zeros(len(X), dtype=np.intp)
    for node_index, _, rows in traverse_tree(tree, X, np.arange(len(X))):
        leaf_indices[rows] = node_index
    return leaf_indices


def predict_round(trees: Sequence[Tree], X: Array) -> Array:
    """Return one round's contribution to each row, with a column for each tree or each class."""
    columns = []
    for tree in trees:
        leaf_indices = find_leaf_indices(tree, X)
        is_reached = np.bincount(leaf_indices, minlength=1) > 0
        values = np.array([tree[index]["value"] for index in np.flatnonzero(is_reached).tolist()])
        columns.append(values[(is_reached.cumsum() - 1)[leaf_indices]])
    return np.column_stack(columns).astype(np.float64)


def predict_base_scores(model: Mapping[str, Any], X: Array) -> Array:
    """Return the base scores, repeated for each row of `X`."""
    return np.tile(np.array(model["start"], dtype=np.float64), (len(X), 1))


def predict_staged_scores(model: Mapping[str, Any], X: Array) -> list[Array]:
    """Return the base scores and the scores after each round, with a column for each output."""
    stages = [predict_base_scores(model, X)]
    for trees in model["rounds"]:
        stages.append(stages[-1] + predict_round(trees, X))
    return stages


def predict_raw_scores(model: Mapping[str, Any], X: Array) -> Array:
    """Return the expected output of `predict_raw` for a model in the tree JSON format."""
    return squeeze_single_output(predict_staged_scores(model, X)[-1])


def squeeze_single_output(scores: Array) -> Array:
    return scores[:, 0] if scores.shape[1] == 1 else scores


def iterate_trees(model: Mapping[str, Any]) -> Iterator[Tree]:
    return (tree for trees in model["rounds"] for tree in trees)


def iterate_split_nodes(model: Mapping[str, Any]) -> Iterator[Node]:
    return (node for tree in iterate_trees(model) for node in tree if is_split(node))
