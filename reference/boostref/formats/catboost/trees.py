"""The two kinds of tree in CatBoost's JSON format.

The file has no node ids. Here the root is 0, and the other nodes are numbered breadth-first, left
before right.
"""

from collections.abc import Sequence
from typing import Any

from boostref.core.tree import Branch, CategoryCondition, Leaf
from boostref.formats.catboost.features import Split
from boostref.formats.trees import ImportedTree, Node, build_tree
from boostref.validation.json_fields import (
    decode_field,
    decode_finite_float,
    decode_list_field,
    get_field,
    make_integer_decoder,
    prefix_errors,
    require_type,
)

MAX_SYMMETRIC_DEPTH = 16
"""The library's own limit."""


def read_symmetric_tree(
    stored: Any, file_index: int, splits: Sequence[Split], output_count: int
) -> list[ImportedTree]:
    """Return an entry of `oblivious_trees` as one full binary tree for each output.

    Clause scoring.catboost-symmetric-tree: bit d of a row's leaf index is 1 if the row goes right
    at entry d of the tree's `splits`, so the first split is the lowest bit. With K outputs, output
    k of leaf i is `leaf_values[K * i + k]`.
    """
    is_leaf = require_type(stored, dict).get("splits", []) is None
    stored_splits = [] if is_leaf else get_field(stored, "splits", list)
    depth = len(stored_splits)
    if depth > MAX_SYMMETRIC_DEPTH:
        raise ValueError(f"splits: the depth is {depth}; the limit is {MAX_SYMMETRIC_DEPTH}")
    values = decode_list_field(stored, "leaf_values", decode_finite_float, output_count * 2**depth)
    covers = decode_list_field(
        {"leaf_weights": [0.0] * 2**depth} | stored, "leaf_weights", decode_finite_float, 2**depth
    )
    branches = {}
    leaf_indices = [0]
    for level, stored_split in enumerate(stored_splits):
        with prefix_errors(f"splits: item {level}"):
            split = get_split(stored_split, splits)
        for node_id in range(2**level - 1, 2 ** (level + 1) - 1):
            branches[node_id] = (split, 2 * node_id + 1)
        leaf_indices = [index + (bit << level) for index in leaf_indices for bit in (0, 1)]
    leaves = {}
    for node_id, index in enumerate(leaf_indices, len(branches)):
        leaf_values = values[output_count * index : output_count * (index + 1)]
        leaves[node_id] = Leaf(leaf_values, covers[index])
    return build_output_trees(file_index, branches, leaves, output_count)


def read_nested_tree(
    stored: Any, file_index: int, splits: Sequence[Split], output_count: int
) -> list[ImportedTree]:
    """Return an entry of `trees` as one tree for each output.

    Clause scoring.catboost-nested-tree: a non-symmetric tree is a nested object. A node with a
    `split` continues in `right` if the row goes right at it, and otherwise in `left`. A leaf's
    `value` is a number, or a list with one number for each output.
    """
    branches, leaves = {}, {}
    stored_nodes = [stored]
    for node_id, node in enumerate(stored_nodes):
        with prefix_errors(f"node {node_id}"):
            if "value" not in require_type(node, dict):
                split = get_split(get_field(node, "split", dict), splits)
                branches[node_id] = (split, len(stored_nodes))
                stored_nodes += [get_field(node, "left", dict), get_field(node, "right", dict)]
                continue
            leaf = {"weight": 0.0} | node
            if not isinstance(leaf["value"], list):
                leaf["value"] = [leaf["value"]]
            values = decode_list_field(leaf, "value", decode_finite_float, output_count)
            leaves[node_id] = Leaf(values, decode_field(leaf, "weight", decode_finite_float))
    return build_output_trees(file_index, branches, leaves, output_count)


def get_split(stored: Any, splits: Sequence[Split]) -> Split:
    return splits[decode_field(stored, "split_index", make_integer_decoder(range(len(splits))))]


def build_output_trees(
    file_index: int,
    branches: dict[int, tuple[Split, int]],
    leaves: dict[int, Leaf[tuple[float, ...]]],
    output_count: int,
) -> list[ImportedTree]:
    """Return a tree for each output. A branch is its split and the id of its left child."""
    nodes: dict[int, Node] = {node_id: Leaf(0.0, leaf.cover) for node_id, leaf in leaves.items()}
    borders = {}
    for node_id, (split, left_id) in branches.items():
        if isinstance(split.condition, CategoryCondition):
            nodes[node_id] = Branch(split.condition, left_id + 1, left_id)
        else:
            nodes[node_id] = Branch(split.condition, left_id, left_id + 1)
        if split.border is not None:
            borders[node_id] = split.border
    tree = build_tree(file_index, nodes, borders)
    leaf_values = [leaves[node_id].value for node_id in tree.node_ids if node_id in leaves]
    return [
        tree.replace_leaf_values([values[output] for values in leaf_values])
        for output in range(output_count)
    ]
