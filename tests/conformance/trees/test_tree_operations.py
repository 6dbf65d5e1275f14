"""Traversal, comparison and formatting of trees in the tree JSON format."""

import numpy as np

from boostcheck.trees.comparison import find_differing_nodes
from boostcheck.trees.formatting import format_condition
from boostcheck.trees.traversal import find_path, traverse_tree

X = np.array([[1.0, 4.0], [2.0, 3.0], [3.0, 2.0], [4.0, 1.0]])


def make_stump(feature, threshold, left_value, right_value):
    root = {"feature": feature, "threshold": threshold, "left": 1, "right": 2}
    return [root, {"value": left_value}, {"value": right_value}]


def test_traversal_follows_child_indices_in_any_storage_order():
    tree = [
        {"feature": 0, "threshold": 1.5, "left": 2, "right": 4},
        {"value": 1.0},
        {"value": 2.0},
        {"value": 3.0},
        {"feature": 1, "categories": [1.0, 3.0], "missing": "right", "left": 3, "right": 1},
    ]
    visits = [(i, depth, rows.tolist()) for i, depth, rows in traverse_tree(tree, X, np.arange(4))]
    assert visits[1:] == [(2, 1, [0]), (4, 1, [1, 2, 3]), (3, 2, [1, 3]), (1, 2, [2])]
    conditions = [format_condition(node, side) for node, side in find_path(tree, 1)]
    assert conditions == ["x[0] > 1.5", "x[1] not in [1, 3] or missing"]


def test_comparison_reports_unequal_partitions_and_leaf_values():
    def find_differences_from_stump(actual):
        return find_differing_nodes(make_stump(0, 2.5, -1.0, 1.0), actual, X, 1e-6)

    assert find_differences_from_stump(make_stump(0, 2.0, -1.0, 1.0)) == []
    assert find_differences_from_stump(make_stump(1, 2.5, 1.0, -1.0)) == []
    assert find_differences_from_stump(make_stump(1, 2.5, 1.1, -1.0)) == [(2, 1)]
    assert find_differences_from_stump(make_stump(0, 2.5, [-1.0, -1.0], 1.0)) == [(1, 1)]
    assert find_differences_from_stump(make_stump(0, 1.5, -1.0, 1.0)) == [(0, 0)]
    assert find_differences_from_stump(make_stump(7, 2.5, -1.0, 1.0)) == [(0, 0)]
    assert find_differences_from_stump([{"value": 0.0}]) == [(0, 0)]
