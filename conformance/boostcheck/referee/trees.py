"""Verify one tree that was grown depth-wise or leaf-wise."""

from dataclasses import dataclass

import numpy as np

from boostcheck.contract.algorithms import SECOND_ORDER
from boostcheck.referee.config import VerifierConfig
from boostcheck.referee.feature_sampling import (
    NodeFeatures,
    has_consistent_samples,
    shares_feature_samples,
)
from boostcheck.referee.gradient_statistics import COUNT
from boostcheck.referee.leaves import make_leaf_error
from boostcheck.referee.objectives import TreeObjective
from boostcheck.referee.split_scoring import SplitScorer
from boostcheck.referee.violations import SpecViolationError
from boostcheck.trees.formatting import format_numbers, format_rows
from boostcheck.trees.traversal import (
    Node,
    RowIndices,
    Tree,
    get_child_indices,
    is_split,
    iterate_nodes,
    traverse_tree,
)

LEAF_OF_UNKNOWN_VALUE: Node = {"value": None}


@dataclass(frozen=True)
class NodeDecision:
    """`gain` is an upper bound for the tree's actual split, and a lower bound for a candidate."""

    gain: float
    node_index: int
    rows: RowIndices
    condition: Node | None


def verify_tree(
    tree: Tree,
    rows: RowIndices,
    objective: TreeObjective,
    scorer: SplitScorer,
    error_bound: float = 0.0,
) -> None:
    """Raise SpecViolationError at the first incorrect node, in breadth-first order.

    `error_bound` is the rounding error of the leaf values.
    """
    try:
        _verify_nodes(tree, rows, objective, scorer, error_bound)
    except SpecViolationError as error:
        error.attach_tree(tree, error.violation.node)
        raise


def _verify_nodes(
    tree: Tree, rows: RowIndices, objective: TreeObjective, scorer: SplitScorer, error_bound: float
) -> None:
    config = scorer.config
    nodes = list(traverse_tree(tree, scorer.grid.X, rows))
    leaf_count = (len(nodes) + 1) // 2
    if leaf_count > (config.max_leaves or leaf_count):
        raise SpecViolationError(
            "tree.leaf-wise",
            f"the tree has {leaf_count} leaves, but max_leaf_nodes is {config.max_leaves}",
        )

    decisions: dict[int, NodeDecision] = {}
    excluded_features: dict[int, list[int]] = {0: []}
    for node_index, depth, rows in nodes:
        node = tree[node_index]
        best = NodeDecision(-np.inf, node_index, rows, None)
        if depth != config.max_depth and len(rows) > 1:
            best = _find_best_split(tree, node_index, rows, scorer, excluded_features[node_index])
        if is_split(node):
            if depth == config.max_depth:
                raise _make_depth_error(node_index, depth)
            scorer.apply_split(node, rows)
            decisions[node_index] = _verify_split(tree, best, scorer)
            inherited_features = excluded_features[node_index] + _find_zero_gain_features(
                rows, scorer
            )
            excluded_features |= dict.fromkeys(get_child_indices(node), inherited_features)
            continue
        decisions[node_index] = best
        if best.condition and leaf_count != config.max_leaves:
            raise _make_unsplit_leaf_error(best, depth, scorer)
        leaf = scorer.bound_leaf(objective.compute_leaf(rows), rows)
        value = np.atleast_1d(node["value"])
        is_exempt = (
            len(nodes) == 1 and "drops-unsplit-trees" in config.exemptions and not value.any()
        )
        if value.shape != leaf.low.shape or not (
            leaf.contains_values(value, error_bound) or is_exempt
        ):
            raise make_leaf_error(leaf, value, rows, config, node_index)
    if leaf_count == config.max_leaves:
        _verify_split_order(tree, [node_index for node_index, _, _ in nodes], decisions, scorer)
    if shares_feature_samples(config):
        searched_nodes = [
            _get_node_features(decisions[node_index], is_split(tree[node_index]), depth, scorer)
            for node_index, depth, _ in nodes
            if is_split(tree[node_index])
            or (depth != config.max_depth and leaf_count != config.max_leaves)
        ]
        if not has_consistent_samples(searched_nodes, config, len(scorer.grid.feature_bins)):
            raise _make_feature_sample_error(searched_nodes, config)


def _get_node_features(
    decision: NodeDecision, has_split: bool, depth: int, scorer: SplitScorer
) -> NodeFeatures:
    scored = scorer.score_splits(decision.rows)
    max_gain = max(decision.gain, scorer.min_required_gain)
    permitted = frozenset(np.flatnonzero(scored.feature_gains <= max_gain).tolist())
    if not has_split:
        return NodeFeatures(depth, permitted, None)
    assert decision.condition
    sources = {decision.condition["feature"]}
    if not scorer.grid.has_trees:  # Predictions do not distinguish features with tied splits.
        actual = scorer.score_split(decision.condition, decision.rows)
        is_tied = np.abs(scored.gains - actual.gain) <= scored.errors + actual.error
        sources.update(scored.candidates.features[is_tied].tolist())
    return NodeFeatures(depth, permitted, permitted & sources)


def _make_feature_sample_error(
    nodes: list[NodeFeatures], config: VerifierConfig
) -> SpecViolationError:
    fractions = ", ".join(
        f"{name}={config.params[name]:g}"
        for name in ("colsample_bytree", "colsample_bylevel", "colsample_bynode")
    )
    return SpecViolationError(
        "newton.column-sampling",
        f"no feature samples of the tree and its levels give these splits with {fractions}",
        [
            f"depth {node.depth}: "
            + ("a leaf" if node.sources is None else f"a split on one of {sorted(node.sources)}")
            + f", whose sample is within {sorted(node.permitted)}"
            for node in nodes[:8]
        ],
    )


def verify_depth(tree: Tree, config: VerifierConfig) -> None:
    for node_index, depth in iterate_nodes(tree):
        if depth == config.max_depth and is_split(tree[node_index]):
            raise _make_depth_error(node_index, depth).attach_tree(tree, node_index)


def _make_depth_error(node_index: int, depth: int) -> SpecViolationError:
    message = f"the tree has a split at depth {depth + 1}, but max_depth is {depth}"
    return SpecViolationError("tree.max-depth", message, (), node_index, LEAF_OF_UNKNOWN_VALUE)


def _find_best_split(
    tree: Tree, node_index: int, rows: RowIndices, scorer: SplitScorer, excluded_features: list[int]
) -> NodeDecision:
    """Return the best required split. Its `condition` is None if its gain is insufficient.

    If features are sampled, it is that of the worst sample which has the node's own feature.
    """
    scored = scorer.score_splits(rows)
    feature_gains = scored.feature_gains.copy()
    feature_gains[excluded_features] = -np.inf
    gain = scorer.compute_required_gain(feature_gains)
    if is_split(tree[node_index]):
        gain = max(gain, float(feature_gains[tree[node_index]["feature"]]))
    if gain <= scorer.min_required_gain:
        return NodeDecision(-np.inf, node_index, rows, None)
    split_index = int((scored.gain_lower_bounds == gain).argmax())
    return NodeDecision(gain, node_index, rows, scored.candidates.get_condition(split_index))


def _find_zero_gain_features(rows: RowIndices, scorer: SplitScorer) -> list[int]:
    if "abandons-features" not in scorer.config.exemptions:
        return []
    has_no_gain = scorer.score_splits(rows).feature_gains <= scorer.config.regularization.gamma
    return list(np.flatnonzero(has_no_gain).tolist())


def _verify_split(tree: Tree, best: NodeDecision, scorer: SplitScorer) -> NodeDecision:
    node, rows, config = tree[best.node_index], best.rows, scorer.config
    regularization, actual = config.regularization, scorer.score_split(node, rows)
    gain = float(actual.gain + actual.error)
    left_count = int(actual.left[0, COUNT])

    def make_error(clause: str, message: str, *extra_lines: str) -> SpecViolationError:
        lines = [f"actual: {scorer.format_split(node, rows)}", *extra_lines]
        message = f"the split of {format_rows(rows)} {message}"
        condition = None if clause == "newton.gamma" else best.condition
        return SpecViolationError(
            clause, message, lines, best.node_index, condition or LEAF_OF_UNKNOWN_VALUE
        )

    row_count = int(scorer.statistics.entries[:, 0, COUNT][rows].sum())
    min_count = min(left_count, row_count - left_count)
    if min_count == 0:
        raise make_error(
            "tree.threshold",
            f"has an empty child: {left_count} of {row_count} rows are in the left child",
        )
    if not actual.is_allowed and min_count < regularization.min_samples_leaf:
        limit = regularization.min_samples_leaf
        message = f"has a child of size {min_count}, below min_samples_leaf={limit}"
        raise make_error("tree.min-samples-leaf", message)
    if not actual.is_allowed:
        message = (
            f"has a child with hessian sum below min_child_weight={regularization.min_child_weight}"
        )
        raise make_error("newton.min-child-weight", message)
    if best.condition and gain < best.gain:
        best_line = f"best: {scorer.format_split(best.condition, rows)}"
        clause = (
            "histogram.category-split" if "categories" in best.condition else config.split_clause
        )
        raise make_error(clause, "does not have the maximum gain", best_line)
    has_child_split = any(is_split(tree[child]) for child in get_child_indices(node))
    if gain < regularization.gamma and not (
        has_child_split and config.get_option("gamma") == "prunes"
    ):
        raise make_error(
            "newton.gamma",
            f"has gain {format_numbers(gain)}, below gamma={format_numbers(regularization.gamma)}",
        )
    return NodeDecision(gain, best.node_index, rows, node)


def _make_unsplit_leaf_error(
    best: NodeDecision, depth: int, scorer: SplitScorer
) -> SpecViolationError:
    assert best.condition
    gamma = scorer.config.regularization.gamma
    return SpecViolationError(
        "newton.gamma"
        if gamma and scorer.config.algorithm in SECOND_ORDER
        else "tree.keeps-splitting",
        f"the leaf of {format_rows(best.rows)}, at depth {depth}, is not split, "
        "but has a valid split candidate",
        [f"candidate: {scorer.format_split(best.condition, best.rows)}"]
        + [f"gamma is {format_numbers(gamma)}"] * bool(gamma),
        best.node_index,
        best.condition,
    )


def _verify_split_order(
    tree: Tree, order: list[int], decisions: dict[int, NodeDecision], scorer: SplitScorer
) -> None:
    """Verify that, in some growth order, no split was made while one of higher gain was queued.

    Consider a split in one subtree of a node and a final leaf in the other. When the split was
    made, some node on the path to that leaf was queued. So the split's gain is at least the minimum
    gain on that path, including the gain of the leaf's best candidate.
    """
    min_gain_splits: dict[int, NodeDecision] = {}
    queued_leaves: dict[int, tuple[float, NodeDecision]] = {}
    for node_index in reversed(order):
        node, decision = tree[node_index], decisions[node_index]
        if not is_split(node):
            queued_leaves[node_index] = decision.gain, decision
            continue
        children = get_child_indices(node)
        for child, sibling in (children, children[::-1]):
            if child in min_gain_splits and min_gain_splits[child].gain < queued_leaves[sibling][0]:
                raise _make_split_order_error(
                    min_gain_splits[child], queued_leaves[sibling][1], scorer
                )
        descendant_splits = [
            min_gain_splits[child] for child in children if child in min_gain_splits
        ]
        min_gain_splits[node_index] = min(
            [decision, *descendant_splits], key=lambda split: split.gain
        )
        gain, leaf = max((queued_leaves[child] for child in children), key=lambda pair: pair[0])
        assert decision.condition
        actual = scorer.score_split(decision.condition, decision.rows)
        queued_leaves[node_index] = min(gain, actual.gain - actual.error), leaf


def _make_split_order_error(
    split: NodeDecision, leaf: NodeDecision, scorer: SplitScorer
) -> SpecViolationError:
    assert split.condition
    assert leaf.condition
    return SpecViolationError(
        "tree.leaf-wise",
        f"the node of {format_rows(split.rows)} was split, "
        f"but the leaf of {format_rows(leaf.rows)} has a higher gain",
        [
            f"actual: {scorer.format_split(split.condition, split.rows)}",
            f"unsplit leaf: {scorer.format_split(leaf.condition, leaf.rows)}",
        ],
        split.node_index,
    )
