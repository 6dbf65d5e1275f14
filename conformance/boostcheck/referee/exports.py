"""Verify exported trees against the training data's shape and the model's own scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from boostcheck.contract import Array
from boostcheck.contract.algorithms import get_traits
from boostcheck.contract.tolerances import compute_absolute_tolerance
from boostcheck.referee.violations import Violation
from boostcheck.trees.formatting import format_numbers
from boostcheck.trees.traversal import (
    is_split,
    iterate_split_nodes,
    iterate_trees,
    predict_staged_scores,
    squeeze_single_output,
    traverse_tree,
)
from boostref.core.dataset import Dataset


def verify_tree_shapes(
    trees: Mapping[str, Any], algorithm: str, dataset: Dataset
) -> Violation | None:
    """Verify that well-formed trees have the feature and output counts that `dataset` requires."""
    class_count = len(dataset.classes or ())
    is_single_tree = get_traits(algorithm).is_single_tree
    tree_count = class_count if class_count > 2 and not is_single_tree else 1
    shape = (class_count,) if is_single_tree and class_count else ()
    column_count = len(dataset.columns)
    for node in iterate_split_nodes(trees):
        if node["feature"] >= column_count:
            message = f"a split uses feature {node['feature']}, but X has {column_count} columns"
            return Violation("tree.prediction", message)
    if len(trees["start"]) != tree_count:
        message = f"the model has {len(trees['start'])} base scores, expected {tree_count}"
        return Violation("boosting.start", message)
    for round_number, round_trees in enumerate(trees["rounds"], 1):
        if len(round_trees) != tree_count:
            message = f"the round has {len(round_trees)} trees, expected {tree_count}"
            return Violation("boosting.rounds", message, round=round_number)
        leaves = [node for tree in round_trees for node in tree if not is_split(node)]
        if any(np.shape(leaf.get("value")) != shape for leaf in leaves):
            expected = f"{class_count} class probabilities" if shape else "a scalar"
            return Violation(
                "tree.prediction", f"a leaf value is not {expected}", round=round_number
            )
    return None


def verify_exported_scores(
    trees: Mapping[str, Any], rows: Array, scores: Array, precision: str
) -> Violation | None:
    """Compare the model's own `scores` on some rows with those of its trees."""
    stages = predict_staged_scores(trees, rows)
    tree_scores = squeeze_single_output(stages[-1])
    if scores.shape != tree_scores.shape:
        message = f"the scores have shape {scores.shape}, expected {tree_scores.shape}"
        return Violation("tree.prediction", message)
    errors = np.abs(scores - tree_scores).reshape(len(rows), -1).max(axis=1)
    if (errors <= compute_absolute_tolerance(precision, *stages)).all():
        return None
    row = int(errors.argmax())
    message = (
        f"the exported trees predict {format_numbers(tree_scores[row])}, "
        f"but the model predicts {format_numbers(scores[row])}"
    )
    feature_values = ", ".join(map(repr, rows[row].tolist()))
    return Violation("tree.prediction", message, (f"at x = {feature_values}",))


def make_rows_at_thresholds(trees: Mapping[str, Any], X: Array) -> Array:
    """For each split, return a row that reaches it, set to the threshold and adjacent floats."""
    rows = []
    for tree in iterate_trees(trees):
        for node_index, _, node_rows in traverse_tree(tree, X, np.arange(len(X))):
            threshold = tree[node_index].get("threshold", np.inf)
            if len(node_rows) and abs(threshold) < 1e38:
                for value in np.nextafter(threshold, [-np.inf, threshold, np.inf]):
                    rows.append(X[node_rows[0]].copy())
                    rows[-1][tree[node_index]["feature"]] = value
    return np.array(rows).reshape(-1, X.shape[1])
