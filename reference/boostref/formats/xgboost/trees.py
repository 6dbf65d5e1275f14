"""How a tree of XGBoost's JSON format routes a row."""

import math
from collections.abc import Sequence
from typing import Any

from boostref.core.tree import Branch, CategoryCondition, Leaf, ThresholdCondition
from boostref.dialects.float32 import compute_exclusive_threshold, to_float32
from boostref.formats.trees import ImportedTree, Node, build_tree
from boostref.validation.json_fields import (
    decode_float,
    decode_list_field,
    get_field,
    make_integer_decoder,
    make_value_error,
)

NO_CHILD = -1
CATEGORY_ID_LIMIT = 2**24
"""From here on, float32 does not represent every integer."""


def read_tree(
    stored: Any, file_index: int, feature_count: int, leaf_size: int
) -> list[ImportedTree]:
    """Return one tree for each of the `leaf_size` values in a leaf.

    Clause scoring.xgboost-leaves: node 0 is the root, and a node whose left child is -1 is a leaf.
    Its value is its entry of `split_conditions`, which includes the learning rate; `base_weights`
    may not. Nodes that pruning has deleted stay in the arrays, and are never reached.
    """
    node_count = len(get_field(stored, "left_children", list))
    if node_count == 0:
        raise ValueError("left_children: a tree requires at least 1 node")
    child_decoder = make_integer_decoder(range(NO_CHILD, node_count))
    left_ids = decode_list_field(stored, "left_children", child_decoder)
    right_ids = decode_list_field(stored, "right_children", child_decoder, node_count)
    features = decode_list_field(
        stored, "split_indices", make_integer_decoder(range(-1, 2**32)), node_count
    )
    values = decode_list_field(stored, "split_conditions", decode_float32, node_count)
    default_lefts = decode_list_field(stored, "default_left", decode_flag, node_count)
    optional = dict.fromkeys(("loss_changes", "sum_hessian"), [0.0] * node_count) | stored
    gains = decode_list_field(optional, "loss_changes", decode_float32, node_count)
    covers = decode_list_field(optional, "sum_hessian", decode_float32, node_count)
    category_sets = read_category_sets(stored, node_count)
    nodes: dict[int, Node] = {}
    for node_id, (feature, left_id, right_id) in enumerate(zip(features, left_ids, right_ids)):
        value, gain, default_left = values[node_id], gains[node_id], default_lefts[node_id]
        if left_id == NO_CHILD:
            nodes[node_id] = Leaf(value, covers[node_id])
        elif feature not in range(feature_count):
            raise ValueError(f"node {node_id}: feature {feature} is not below {feature_count}")
        elif node_id in category_sets:
            condition = CategoryCondition(feature, category_sets[node_id], not default_left)
            nodes[node_id] = Branch(condition, right_id, left_id, gain)
        elif math.isnan(value):
            raise ValueError(f"node {node_id}: the threshold in split_conditions is NaN")
        else:
            numeric_condition = make_numeric_condition(feature, value, default_left)
            nodes[node_id] = Branch(numeric_condition, left_id, right_id, gain)
    tree = build_tree(file_index, nodes, dict(enumerate(values)))
    return [tree] if leaf_size == 1 else split_vector_leaves(tree, stored, right_ids, leaf_size)


def make_numeric_condition(
    feature: int, threshold: float, default_left: bool
) -> ThresholdCondition:
    """Return the condition of a numeric split.

    Clause scoring.xgboost-comparison: a value goes left if it is less than the threshold, so the
    threshold itself goes right. Both are first rounded to float32.

    Clause scoring.xgboost-missing: NaN goes left if the node's `default_left` is set, and
    otherwise right, at a categorical split too. Zero is an ordinary value.

    >>> make_numeric_condition(0, 1.0, False).threshold
    0.9999999701976775
    """
    if threshold == -math.inf:
        raise ValueError("split_conditions: a threshold of -Infinity is not supported")
    return ThresholdCondition(feature, compute_exclusive_threshold(threshold), default_left)


def read_category_sets(stored: Any, node_count: int) -> dict[int, frozenset[float]]:
    """Return the category ids of each categorical node.

    Clause scoring.xgboost-category-set: node `categories_nodes[i]` has the `categories_sizes[i]`
    ids of `categories` that start at `categories_segments[i]`. Those ids go right.

    A `CategoryCondition` sends its set left, so `read_tree` swaps the children of such a node.
    """
    if "split_type" not in stored:
        return {}
    is_categorical = decode_list_field(stored, "split_type", decode_flag, node_count)
    ids = decode_list_field(stored, "categories", make_integer_decoder(range(CATEGORY_ID_LIMIT)))
    offset_decoder = make_integer_decoder(range(len(ids) + 1))
    node_decoder = make_integer_decoder(range(node_count))
    node_ids = decode_list_field(stored, "categories_nodes", node_decoder)
    starts = decode_list_field(stored, "categories_segments", offset_decoder, len(node_ids))
    sizes = decode_list_field(stored, "categories_sizes", offset_decoder, len(node_ids))
    category_sets: dict[int, frozenset[float]] = {}
    previous_end = 0
    for node_id, start, size in zip(node_ids, starts, sizes):
        if start < previous_end or start + size > len(ids):
            raise ValueError(f"node {node_id}: its categories overlap others, or are out of range")
        category_sets[node_id] = frozenset(ids[start : start + size])
        previous_end = start + size
    for node_id in range(node_count):
        if is_categorical[node_id] != (node_id in category_sets):
            raise ValueError(f"node {node_id}: split_type and categories_nodes disagree")
    return category_sets


def split_vector_leaves(
    tree: ImportedTree, stored: Any, right_ids: Sequence[int], leaf_size: int
) -> list[ImportedTree]:
    """Return a copy of `tree` for each output.

    Clause scoring.xgboost-vector-leaves: if `size_leaf_vector` is K > 1, a tree adds to all K
    scores. A leaf's values are the K entries of `leaf_weights` from K times its entry of
    `right_children`. In a file without that key, they are the K entries of `base_weights` from K
    times its node id.
    """
    key = "leaf_weights" if "leaf_weights" in stored else "base_weights"
    weights = decode_list_field(stored, key, decode_float32)
    starts = []
    for node_id, node in zip(tree.node_ids, tree.nodes):
        if isinstance(node, Leaf):
            starts.append(leaf_size * (right_ids[node_id] if key == "leaf_weights" else node_id))
            if not 0 <= starts[-1] <= len(weights) - leaf_size:
                raise ValueError(f"node {node_id}: {key} lacks the {leaf_size} values of the leaf")
    if len(set(starts)) < len(starts):
        raise ValueError(f"right_children: two leaves have the same index in {key}")
    return [
        tree.replace_leaf_values([weights[start + output] for start in starts])
        for output in range(leaf_size)
    ]


def decode_float32(value: Any) -> float:
    return to_float32(decode_float(value))


def decode_flag(value: Any) -> bool:
    if value not in (0, 1):
        raise make_value_error(value, "0 or 1")
    return bool(value)
