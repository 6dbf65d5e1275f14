"""An order of a tree's nodes and rows in which sums over nodes are array operations."""

from itertools import accumulate, pairwise

import numpy as np

from boostcheck.contract import Array
from boostcheck.trees.traversal import RowIndices, Tree, get_child_indices, traverse_tree


class TreeLayout:
    """`nodes` has the leaves from left to right, and then each split after its children.

    `rows` is sorted by leaf, so the rows of each node are a slice of it.
    """

    def __init__(self, tree: Tree, X: Array, rows: RowIndices) -> None:
        rows_by_node = {index: node_rows for index, _, node_rows in traverse_tree(tree, X, rows)}
        leaves: list[int] = []
        splits: list[int] = []
        stack = [0]
        while stack:
            children = get_child_indices(tree[index := stack.pop()])
            (splits if children else leaves).append(index)
            stack += reversed(children)
        order = {index: new_index for new_index, index in enumerate([*leaves, *reversed(splits)])}
        self.leaf_count = len(leaves)
        self.nodes = [tree[index] for index in order]
        self.splits = self.nodes[self.leaf_count :]
        self.children = [(order[node["left"]], order[node["right"]]) for node in self.splits]
        self.node_rows = [rows_by_node[index] for index in order]
        self.rows = np.concatenate(self.node_rows[: self.leaf_count])
        sizes = [len(rows_by_node[index]) for index in leaves]
        self.row_leaves = np.repeat(np.arange(self.leaf_count), sizes)
        """For each of `rows`, the index of its leaf."""
        self.row_slices = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
        for left, right in self.children:
            self.row_slices.append(slice(self.row_slices[left].start, self.row_slices[right].stop))

    def sum_leaves(self, leaf_values: Array, is_cumulative: bool = False) -> Array:
        """Return each node's sum of `leaf_values`, optionally cumulated along the last axis."""
        sums = np.empty((len(self.nodes), *leaf_values.shape[1:]))
        if is_cumulative:
            leaf_values.cumsum(axis=-1, out=sums[: self.leaf_count])
        else:
            sums[: self.leaf_count] = leaf_values
        node_sums = list(sums)
        for total, (left, right) in zip(node_sums[self.leaf_count :], self.children):
            np.add(node_sums[left], node_sums[right], total)
        return sums
