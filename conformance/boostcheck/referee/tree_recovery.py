"""Verify a tree from only its contribution to each training row.

A tree is correct if some correct tree has the same predictions. Ties produce several candidates, so
the search follows every maximum-gain split that is consistent with the values, and verifies each
complete tree.
"""

from collections.abc import Iterator
from itertools import islice, product

import numpy as np

from boostcheck.contract import Array
from boostcheck.errors import Unsupported
from boostcheck.referee.feature_sampling import shares_feature_samples
from boostcheck.referee.gradient_statistics import COUNT, GRADIENT, HESSIAN
from boostcheck.referee.leaves import LeafBounds
from boostcheck.referee.objectives import TreeObjective
from boostcheck.referee.split_scoring import SplitScorer
from boostcheck.referee.trees import verify_tree
from boostcheck.referee.violations import SpecViolationError
from boostcheck.trees.formatting import format_numbers, format_rows
from boostcheck.trees.traversal import Node, RowIndices, compute_left_mask, is_split

type Nodes = list[Node]

MAX_SEARCHED_NODES = 3000
MAX_SUBTREES = 200


def recover_and_verify_tree(
    values: Array,
    rows: RowIndices,
    objective: TreeObjective,
    scorer: SplitScorer,
    error_bound: float,
) -> Nodes:
    """Return a correct tree that predicts `values` on X, or raise SpecViolationError."""
    recovery = TreeRecovery(values, objective, scorer, error_bound)
    first_error = None
    for tree in recovery.find_valid_subtrees(rows, 0):
        try:
            verify_tree(tree, rows, objective, scorer, error_bound)
        except SpecViolationError as error:
            first_error = first_error or error
        else:
            return tree
    if recovery.is_truncated:
        raise Unsupported(
            f"recovering a tree from tied splits exceeds the limit of {MAX_SEARCHED_NODES} nodes "
            f"or {MAX_SUBTREES} subtrees",
            missing_capability="the model's export_trees",
        )
    if first_error:
        raise first_error
    if objective.is_sampled is not None:  # Locating the error for every sample is too slow.
        raise SpecViolationError("tree.best-split", "no maximum-gain splits give these leaves")
    tree = recovery.build_closest_tree(rows, 0)
    verify_tree(tree, rows, objective, scorer, error_bound)
    return tree


class TreeRecovery:
    def __init__(
        self, values: Array, objective: TreeObjective, scorer: SplitScorer, error_bound: float
    ) -> None:
        self.values, self.error_bound = values, error_bound
        self.objective, self.scorer = objective, scorer
        self.is_truncated = False
        # Rows whose values may be equal have the same index.
        coefficients = np.sqrt(np.arange(1, values.shape[1] + 1))
        sums = values @ (coefficients / coefficients.sum())
        order = np.argsort(sums)
        is_new_value = np.diff(sums[order], prepend=-np.inf) > 2 * error_bound
        self._value_indices = np.cumsum(is_new_value)[np.argsort(order)]
        self._cache: dict[tuple[object, int], list[Nodes]] = {}

    def find_valid_subtrees(self, rows: RowIndices, depth: int) -> list[Nodes]:
        """Return subtrees with maximum-gain splits and correct leaves.

        One suffices unless subtrees depend on each other, through `max_leaf_nodes` or through a
        shared feature sample.
        """
        key = self.scorer.get_node_key(rows), depth
        if key not in self._cache:
            if len(self._cache) >= MAX_SEARCHED_NODES:
                self.is_truncated = True
                return []
            config = self.scorer.config
            max_count = MAX_SUBTREES if config.max_leaves or shares_feature_samples(config) else 1
            self._cache[key] = list(islice(self._iterate_valid_subtrees(rows, depth), max_count))
            self.is_truncated |= len(self._cache[key]) == MAX_SUBTREES
        return self._cache[key]

    def _iterate_valid_subtrees(self, rows: RowIndices, depth: int) -> Iterator[Nodes]:
        config = self.scorer.config
        is_at_limit = depth == config.max_depth or depth + 1 == config.max_leaves
        is_constant = self._has_constant_values(rows)
        is_correct_leaf = is_constant and self._compute_leaf(rows).contains_values(
            self.values[rows], self.error_bound
        )
        if is_at_limit or (is_correct_leaf and self._is_pure(rows)):
            yield from [self._make_leaf(rows)] * is_correct_leaf
            return
        scored = self.scorer.score_splits(rows)
        best_gain = self.scorer.compute_required_gain(scored.feature_gains)
        if is_correct_leaf and (config.max_leaves or best_gain <= self.scorer.min_required_gain):
            yield self._make_leaf(rows)
        min_gains = np.maximum(best_gain, scored.feature_gains[scored.candidates.features])
        min_gains[min_gains <= self.scorer.min_required_gain] = -np.inf
        gamma = config.regularization.gamma
        if config.get_option("gamma") == "stops":
            min_gains = np.maximum(min_gains, gamma)
        is_tied = scored.allowed & (scored.gains + scored.errors >= min_gains)
        max_child_values = 2 ** min((config.max_depth or 64) - depth - 1, 32)
        splits = [
            (self._count_distinct_values(split[1]), self._count_distinct_values(split[2]), split)
            for split in self._iterate_distinct_splits(np.flatnonzero(is_tied), rows)
        ]
        # A split that separates equal values needs leaves that are equal by coincidence.
        splits.sort(key=lambda split: split[0] + split[1])
        for left_count, right_count, (condition, left, right) in splits:
            if config.max_depth and max(left_count, right_count) > max_child_values:
                continue
            self.scorer.apply_split(condition, rows)
            left_subtrees = self.find_valid_subtrees(left, depth + 1)
            for pair in product(
                left_subtrees, left_subtrees and self.find_valid_subtrees(right, depth + 1)
            ):
                node_count = len(pair[0]) + len(pair[1]) + 1
                if node_count == 3 and gamma:
                    split = self.scorer.score_split(condition, rows)
                    if split.gain + split.error < gamma:
                        continue  # Pruning would remove it.
                if node_count < 2 * (config.max_leaves or np.inf):
                    yield _join_subtrees(condition, *pair)

    def build_closest_tree(self, rows: RowIndices, depth: int) -> Nodes:
        """Return a tree that predicts the values and is correct where possible, to locate the
        error.
        """
        if subtrees := self.find_valid_subtrees(rows, depth):
            return subtrees[0]
        if self._has_constant_values(rows):
            return self._make_leaf(rows)
        split_indices = np.arange(len(self.scorer.score_splits(rows).gains))
        splits = list(self._iterate_distinct_splits(split_indices, rows))
        if not splits:
            message = f"no split separates {format_rows(rows)}, but their predictions differ"
            raise SpecViolationError(
                "tree.threshold", message, [f"actual: {format_numbers(self.values[rows[:8]])}"]
            )
        condition, left, right = min(
            splits,
            key=lambda split: (
                self._count_distinct_values(split[1]) + self._count_distinct_values(split[2])
            ),
        )
        self.scorer.apply_split(condition, rows)
        return _join_subtrees(
            condition,
            self.build_closest_tree(left, depth + 1),
            self.build_closest_tree(right, depth + 1),
        )

    def _iterate_distinct_splits(
        self, split_indices: RowIndices, rows: RowIndices
    ) -> Iterator[tuple[Node, RowIndices, RowIndices]]:
        """Yield the distinct partitions of `rows` by the given splits, in descending gain order."""
        scored, seen = self.scorer.score_splits(rows), set()
        for split_index in split_indices[np.argsort(-scored.gains[split_indices], kind="stable")]:
            condition = scored.candidates.get_condition(split_index)
            left = compute_left_mask(condition, self.scorer.grid.X, rows)
            key = (left == left[0]).tobytes(), self.scorer.is_constrained(condition)
            if key not in seen:
                seen.add(key)
                yield condition, rows[left], rows[~left]

    def _compute_leaf(self, rows: RowIndices) -> LeafBounds:
        return self.scorer.bound_leaf(self.objective.compute_leaf(rows), rows)

    def _make_leaf(self, rows: RowIndices) -> Nodes:
        return [{"value": self.values[rows[0]].tolist()}]

    def _has_constant_values(self, rows: RowIndices) -> bool:
        return bool(np.ptp(self.values[rows], axis=0).max() <= self.error_bound)

    def _is_pure(self, rows: RowIndices) -> bool:
        """Return whether `rows` have one gradient-to-hessian ratio, so that no split has any gain.

        Under a robust loss, the children's values may still differ from the parent's.
        """
        entries = self.scorer.statistics.entries[rows]
        entries = entries[entries[:, 0, COUNT] > 0]
        ratios = entries[..., GRADIENT] / entries[..., HESSIAN]
        return bool(np.allclose(ratios, ratios[:1], rtol=1e-12, atol=0))

    def _count_distinct_values(self, rows: RowIndices) -> int:
        return len(set(self._value_indices[rows].tolist()))


def _join_subtrees(condition: Node, left: Nodes, right: Nodes) -> Nodes:
    def shift_indices(nodes: Nodes, offset: int) -> Nodes:
        return [
            {**node, "left": node["left"] + offset, "right": node["right"] + offset}
            if is_split(node)
            else node
            for node in nodes
        ]

    root = {**condition, "left": 1, "right": 1 + len(left)}
    return [root, *shift_indices(left, 1), *shift_indices(right, 1 + len(left))]
