"""Verify a symmetric tree, by searching for a sequence of best levels that produces it.

A model may store its levels in any order, and may omit a redundant level. So the tree is correct if
some sequence of maximum-score levels partitions the rows in the same way.
"""

from collections.abc import Callable, Iterator

import numpy as np

from boostcheck.contract import Array
from boostcheck.errors import Unsupported
from boostcheck.referee.gradient_statistics import COUNT, GRADIENT, GRADIENT_ERROR, HESSIAN
from boostcheck.referee.leaves import make_leaf_error
from boostcheck.referee.objectives import TreeObjective
from boostcheck.referee.rounding import UNIT_ERROR
from boostcheck.referee.split_candidates import SplitCandidates
from boostcheck.referee.split_scoring import SplitScorer
from boostcheck.referee.violations import SpecViolationError
from boostcheck.trees.formatting import format_condition, format_numbers
from boostcheck.trees.traversal import Node, RowIndices, compute_left_mask

MAX_LEVEL_SEQUENCES = 2000


def iterate_symmetric_trees(
    values: Array,
    actual_partition: RowIndices | None,
    rows: RowIndices,
    objective: TreeObjective,
    scorer: SplitScorer,
    error_bound: float,
    score_level: "Callable[[RowIndices, RowIndices, SplitScorer], LevelScores] | None" = None,
) -> Iterator[tuple[int, RowIndices]]:
    """Yield the level count and the partition of each correct tree, or raise SpecViolationError.

    `values` is the tree's contribution to each of `rows`, and `actual_partition` holds their leaf
    indices, if known.
    """
    score_level, has_correct_tree = score_level or LevelScores, False
    errors: list[tuple[int, SpecViolationError]] = []
    stack: list[list[Node]] = [[]]
    visited = set()
    while stack:
        levels = stack.pop()
        left_masks = np.array(
            [compute_left_mask(condition, scorer.grid.X, rows) for condition in levels],
            dtype=np.intp,
        )
        left_masks = left_masks.reshape(len(levels), len(rows))
        partition = index_distinct_columns(left_masks)
        if (key := (len(levels), partition.tobytes())) in visited:
            continue
        visited.add(key)
        if len(visited) > MAX_LEVEL_SEQUENCES:
            raise Unsupported(
                f"tied splits produce more than {MAX_LEVEL_SEQUENCES} level sequences"
            )
        level = (
            None if len(levels) == scorer.config.max_depth else score_level(partition, rows, scorer)
        )
        if (
            _is_refinement(partition, actual_partition)
            if actual_partition is not None
            else _has_constant_leaf_values(values, partition, error_bound)
        ):
            error = _find_leaf_error(values, partition, rows, objective, scorer, error_bound)
            if level and level.must_split and not _has_redundant_level(left_masks):
                message = f"the tree has depth {len(levels)}, but another level has positive gain"
                error = SpecViolationError(
                    "tree.keeps-splitting", message, level.format_levels(levels)
                )
            if error is None:
                has_correct_tree = True
                yield len(levels), partition
            else:
                errors.append((len(rows) + len(levels), error))
        elif level:
            message = f"no maximum-score split at level {len(levels) + 1} matches the tree's leaves"
            errors.append(
                (
                    len(levels),
                    SpecViolationError("ordered.symmetric", message, level.format_levels(levels)),
                )
            )
        for condition in level.iterate_best_conditions() if level else ():
            left = compute_left_mask(condition, scorer.grid.X, rows)
            if not _is_refinement(partition, left.astype(np.intp)) and (
                actual_partition is None or _is_refinement(actual_partition, left.astype(np.intp))
            ):
                stack.append([*levels, condition])
    if not errors and not has_correct_tree:
        message = f"no tree of max_depth={scorer.config.max_depth} has the actual leaves"
        raise SpecViolationError("ordered.symmetric", message)
    if not has_correct_tree:
        raise max(errors, key=lambda pair: pair[0])[1]


class LevelScores:
    """The score of every split candidate when it is applied to all current leaves."""

    def __init__(self, partition: RowIndices, rows: RowIndices, scorer: SplitScorer) -> None:
        self.statistics = scorer.statistics
        self.uses_cosine = scorer.config.get_option("split_score") == "cosine"
        self.unit_error = UNIT_ERROR[scorer.config.precision]
        row_entries = self.get_row_entries()[rows]
        entries = np.zeros((len(rows), partition.max() + 1, *row_entries.shape[1:]))
        entries[np.arange(len(rows)), partition] = row_entries
        totals = entries.sum(axis=0)
        self.candidates: SplitCandidates = scorer.grid.list_splits(rows, entries)
        left, right = self.candidates.left, totals - self.candidates.left
        self.scores, self.errors = self.compute_scores(np.concatenate([left, right], axis=1))
        self.splits_any_leaf = (left[:, :, 0, COUNT] * right[:, :, 0, COUNT]).any(axis=1)
        required = self.splits_any_leaf & self.candidates.required & self.candidates.proposed
        required &= not scorer.config.allows_any_split
        self.score_lower_bounds = np.where(required, self.scores - self.errors, -np.inf)
        unsplit_score, error = self.compute_scores(totals[None])
        self.must_split = bool(
            (self.score_lower_bounds > unsplit_score + error + scorer.min_required_gain).any()
        )

    def get_row_entries(self) -> Array:
        return self.statistics.entries

    def clear_empty_leaves(self, sums: Array) -> Array:
        """Remove the rounding error that subtraction leaves in the sums of an empty leaf."""
        return np.where(sums[..., COUNT, None] > 0, sums, 0.0)

    def iterate_best_conditions(self) -> Iterator[Node]:
        is_tied = self.scores + self.errors >= self.score_lower_bounds.max(initial=-np.inf)
        return (
            self.candidates.get_condition(int(split_index))
            for split_index in np.flatnonzero(is_tied)
        )

    def format_levels(self, levels: list[Node]) -> list[str]:
        lines = [
            f"level {level_number}: {format_condition(condition)}"
            for level_number, condition in enumerate(levels, 1)
        ]
        for rank, split_index in enumerate(np.argsort(-self.score_lower_bounds)[:3]):
            description = (
                f"{format_condition(self.candidates.get_condition(int(split_index)))} "
                f"has score {format_numbers(self.scores[split_index])}"
            )
            lines.append(f"next level, candidate {rank + 1}: {description}")
        return lines

    def compute_scores(self, sums: Array) -> tuple[Array, Array]:
        """Sum over leaves and outputs. The cosine is the L2 score over sqrt(sum(v**2 W))."""
        sums = self.clear_empty_leaves(sums)
        errors = 2 * self.statistics.compute_score_errors(sums).sum(axis=(1, 2))
        products = 2 * self.statistics.compute_leaf_scores(sums).sum(axis=(1, 2))
        if not self.uses_cosine:
            return products, errors
        squares = (self.statistics.compute_leaf_values(sums) ** 2 * sums[..., HESSIAN]).sum(
            axis=(1, 2)
        )
        # The error of either sum is at most twice that of the L2 score. If the direction of the
        # values is then undetermined, the Cauchy-Schwarz inequality still bounds the cosine.
        gradient_bounds = np.abs(sums[..., GRADIENT]) + np.abs(sums[..., GRADIENT_ERROR])
        with np.errstate(all="ignore"):
            min_squares: Array = np.maximum(squares - 2 * errors, 0)
            upper_bounds = (products + 2 * errors) / np.sqrt(min_squares)
            cosines = np.nan_to_num(products / np.sqrt(squares))
            cauchy_schwarz_bounds = np.sqrt(
                np.nan_to_num(gradient_bounds**2 / sums[..., HESSIAN]).sum(axis=(1, 2))
            )
        upper_bounds = np.fmin(upper_bounds, cauchy_schwarz_bounds * (1 + self.unit_error))
        return cosines, upper_bounds - cosines


def index_distinct_columns(columns: Array | RowIndices) -> RowIndices:
    """Index the distinct columns of a matrix in order of first occurrence."""
    indices: dict[tuple[float, ...], int] = {}
    return np.array(
        [indices.setdefault(tuple(column), len(indices)) for column in columns.T.tolist()]
    )


def _is_refinement(fine: RowIndices, coarse: RowIndices) -> bool:
    return len(set(zip(fine.tolist(), coarse.tolist()))) == len(set(fine.tolist()))


def _has_constant_leaf_values(values: Array, partition: RowIndices, error_bound: float) -> bool:
    return all(
        np.ptp(values[partition == leaf_index], axis=0).max() <= error_bound
        for leaf_index in np.unique(partition)
    )


def _has_redundant_level(left_masks: RowIndices) -> bool:
    """Return whether removing some level preserves the partition, which may terminate a tree."""
    partition = index_distinct_columns(left_masks)
    return any(
        _is_refinement(index_distinct_columns(np.delete(left_masks, level_index, 0)), partition)
        for level_index in range(len(left_masks))
    )


def _find_leaf_error(
    values: Array,
    partition: RowIndices,
    rows: RowIndices,
    objective: TreeObjective,
    scorer: SplitScorer,
    error_bound: float,
) -> SpecViolationError | None:
    if objective.newton_steps:
        leaves = objective.newton_steps.compute_leaves(rows, partition, values[:, 0], error_bound)
    else:
        leaves = [
            objective.compute_leaf(rows[partition == index]) for index in np.unique(partition)
        ]
    for leaf_index, leaf in enumerate(leaves):
        leaf_rows, leaf_values = rows[partition == leaf_index], values[partition == leaf_index]
        if not leaf.contains_values(leaf_values, error_bound):
            return make_leaf_error(
                leaf,
                leaf_values[np.abs(leaf_values - leaf.low).sum(1).argmax()],
                leaf_rows,
                scorer.config,
            )
    return None
