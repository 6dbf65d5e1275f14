"""Validate that an implementation's trees are in the tree JSON format, before any traversal."""

import math
import reprlib
import sys
from typing import Any

MAX_TREE_NODES = 1_000_000


def validate_trees(model: Any) -> None:
    """Raise ValueError with the round and node index, unless `model` is well-formed."""
    if not isinstance(model, dict) or not isinstance(model.get("rounds"), list):
        raise ValueError(
            f'expected {{"start": [...], "rounds": [...]}}; actual {reprlib.repr(model)}'
        )
    if not _is_finite_number_list(model.get("start")):
        raise ValueError(
            '"start" must list one finite number for each output; '
            f"actual {reprlib.repr(model.get('start'))}"
        )
    for round_number, trees in enumerate(model["rounds"], 1):
        if not isinstance(trees, list) or not trees:
            raise ValueError(
                f"round {round_number} must list one tree for each output; "
                f"actual {reprlib.repr(trees)}"
            )
        for tree in trees:
            try:
                _validate_tree(tree)
            except ValueError as error:
                raise ValueError(f"round {round_number}: {error}") from None


def _validate_tree(tree: Any) -> None:
    if not isinstance(tree, list) or not tree:
        raise ValueError(
            f"a tree must be a flat list of nodes, root first; actual {reprlib.repr(tree)}"
        )
    if len(tree) > MAX_TREE_NODES:
        raise ValueError(f"a tree must have at most {MAX_TREE_NODES:,} nodes; actual {len(tree):,}")
    visited, stack = {0}, [0]
    while stack:
        index = stack.pop()
        for child in _validate_node(tree[index], index):
            if type(child) is not int or not 0 <= child < len(tree):
                raise ValueError(
                    f'node {index}: "left" and "right" must be valid node indices; '
                    f"actual {reprlib.repr(child)} in a tree of {len(tree)} nodes"
                )
            if child in visited:
                raise ValueError(f"node {child} is referenced more than once")
            visited.add(child)
            stack.append(child)


def _validate_node(node: Any, index: int) -> list[Any]:
    """Validate the fields of one node, and return its child references."""
    if not isinstance(node, dict):
        raise ValueError(f"node {index} is not an object: {reprlib.repr(node)}")
    if "feature" not in node:
        value = node.get("value")
        if not _is_finite_number_list(value if isinstance(value, list) else [value]):
            raise ValueError(
                f'node {index} must have a "feature" or a finite "value"; '
                f"actual {reprlib.repr(node)}"
            )
        return []
    if type(node["feature"]) is not int or node["feature"] < 0:
        raise ValueError(
            f'node {index}: "feature" must be a column index; '
            f"actual {reprlib.repr(node['feature'])}"
        )
    threshold = node.get("threshold")
    has_threshold = _is_finite_number_list([threshold]) or threshold in (math.inf, -math.inf)
    if not has_threshold and not isinstance(node.get("categories"), list):
        raise ValueError(
            f'node {index} must have a "threshold" or "categories"; actual {reprlib.repr(node)}'
        )
    if node.get("missing") not in ("left", "right", None):
        raise ValueError(
            f'node {index}: "missing" must be "left" or "right"; '
            f"actual {reprlib.repr(node['missing'])}"
        )
    return [node.get("left"), node.get("right")]


def _is_finite_number_list(values: Any) -> bool:
    return (
        isinstance(values, list)
        and len(values) > 0
        and all(
            type(value) in (int, float) and abs(value) <= sys.float_info.max for value in values
        )
    )
