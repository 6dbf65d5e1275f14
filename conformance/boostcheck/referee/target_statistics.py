"""Replay stumps that may split an ordered target statistic.

The prior p, its weight a and the thresholds are implementation-defined. But a statistic is at most
t if and only if S - t N <= a (t - p), so every split is a line in the plane of the counts N and the
target sums S. One line must partition both the training rows, by the sums of their earlier rows,
and the predicted rows, by the sums of all rows. The leaves are those of the training partition.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import permutations, product

import numpy as np

from boostcheck.contract import Array
from boostcheck.errors import Unsupported
from boostcheck.referee.objectives import TreeObjective, build_shared_objective
from boostcheck.referee.record import TrainingRecord
from boostcheck.referee.round_search import Explanation, search_rounds
from boostcheck.referee.split_candidates import FeatureGrid
from boostcheck.referee.split_scoring import SplitScorer
from boostcheck.referee.symmetric import LevelScores, iterate_symmetric_trees
from boostcheck.referee.violations import AuditResult, SpecViolationError
from boostcheck.trees.formatting import format_numbers
from boostcheck.trees.traversal import Mask, RowIndices
from boostref.core.dataset import Dataset

MAX_STATISTIC_ROWS = 12
MAX_SHUFFLED_STATISTIC_ROWS = 7
MAX_ORDERS = 720

type Offsets = tuple[float, ...]
"""Each row's training score minus its predicted score."""


class TargetStatisticVerifier:
    def __init__(self, record: TrainingRecord, dataset: Dataset, grid: FeatureGrid) -> None:
        self.record, self.dataset, self.grid = record, dataset, grid
        self.rows, self.config = grid.rows, grid.config
        self.targets, self.weights = np.array(dataset.targets), np.array(dataset.weights)
        self.shuffle = self.config.params["shuffle"]
        max_row_count = MAX_SHUFFLED_STATISTIC_ROWS if self.shuffle else MAX_STATISTIC_ROWS
        requirements = {
            "max_depth=1": self.config.max_depth == 1,
            "at most two classes": len(dataset.classes or ()) <= 2,
            f"at most {max_row_count} rows": len(self.weights) <= max_row_count,
            "positive weights": len(self.rows) == len(self.weights),
            "n_estimators=1": not self.shuffle or len(record.stages) == 2,
        }
        for requirement, is_satisfied in requirements.items():
            if not is_satisfied:
                raise Unsupported(
                    f"replaying target statistics with shuffle={self.shuffle} needs {requirement}"
                )

    def verify_rounds(self) -> AuditResult:
        offsets: Offsets = (0.0,) * len(self.rows)
        return search_rounds(offsets, len(self.record.stages) - 1, self._explain_round)

    def _explain_round(self, round_number: int, offsets: Offsets) -> Iterator[Explanation[Offsets]]:
        scores = self.record.stages[round_number - 1] + np.array(offsets)[:, None]
        objective = build_shared_objective(self.dataset, scores, self.config, round_number)
        scorer = SplitScorer(self.grid, objective.statistics, self.config)
        values, error_bound = self.record.compute_contributions(round_number, self.config.precision)
        input_error = None
        try:
            depth, _ = next(
                iterate_symmetric_trees(values, None, self.rows, objective, scorer, error_bound)
            )
            yield offsets, depth, depth + 1
        except SpecViolationError as error:
            input_error = error
        level = LevelScores(np.zeros_like(self.rows), self.rows, scorer)
        has_explanation = input_error is None
        for is_left, is_predicted_left in self._splits:
            training_values = self._fit_leaves(
                is_left, is_predicted_left, values[:, 0], objective, error_bound
            )
            if training_values is not None and self._may_be_selected(is_left, level):
                has_explanation = True
                yield tuple((offsets + training_values - values[:, 0]).tolist()), 1, 2
        if input_error and not has_explanation:
            order = "any order" if self.shuffle else "the given order"
            raise SpecViolationError(
                "ordered.statistic",
                f"no split of an input feature, or of a target statistic in {order} of the rows, "
                "gives the tree's predictions",
                [
                    f"actual: {format_numbers(values[:, 0])}",
                    f"as a split of an input feature: {input_error.violation.message}",
                ],
            )

    def _fit_leaves(
        self,
        is_left: Mask,
        is_predicted_left: Mask,
        values: Array,
        objective: TreeObjective,
        error_bound: float,
    ) -> Array | None:
        """Return each row's value in training, or None if the leaves do not predict `values`."""
        sides = [(is_left, values[is_predicted_left]), (~is_left, values[~is_predicted_left])]
        if any(len(actual) and np.ptp(actual) > error_bound for _, actual in sides):
            return None
        training_values = np.zeros(len(values))
        for is_member, actual in sides:
            leaf = objective.compute_leaf(self.rows[is_member])
            if not leaf.contains_values(actual, error_bound):
                return None
            training_values[is_member] = actual[0] if len(actual) else leaf.low[0]
        return training_values

    def _may_be_selected(self, is_left: Mask, level: LevelScores) -> bool:
        """Return whether no input feature scores higher. Shuffled splits use another order."""
        if self.shuffle or self.config.allows_any_split:
            return True
        sums = [level.statistics.sum_rows(self.rows[side]) for side in (is_left, ~is_left)]
        score, error = level.compute_scores(np.array([sums]))
        return bool(score[0] + error[0] >= level.score_lower_bounds.max(initial=-np.inf))

    @cached_property
    def _splits(self) -> list[tuple[Mask, Mask]]:
        """The left rows in training and at prediction, for every split of every statistic."""
        masks = []
        for feature in self.grid.statistic_features:
            codes = self.grid.feature_bins[feature].codes
            is_same_category = codes[:, None] == codes
            counts = is_same_category.sum(axis=1)
            # CatBoost also splits a category's frequency, which does not depend on the order.
            masks += [np.tile(counts <= count, 2)[None] for count in np.unique(counts)]
            for ranks in self._iterate_ranks(codes):
                is_counted = np.vstack(
                    [is_same_category & (ranks < ranks[:, None]), is_same_category]
                )
                masks += [
                    _list_linear_splits(is_counted @ weights, is_counted @ (weights * targets))
                    for weights, targets in self._iterate_encodings()
                ]
        unique_masks = np.unique(np.packbits(np.concatenate(masks), axis=1), axis=0)
        row_count = len(self.rows)
        return [
            (mask[:row_count], mask[row_count : 2 * row_count])
            for mask in np.unpackbits(unique_masks, axis=1).astype(bool)
        ]

    def _iterate_ranks(self, codes: RowIndices) -> Iterator[RowIndices]:
        """Yield each row's rank, for every order that differs within some category."""
        if not self.shuffle:
            yield self.rows
            return
        groups = [np.flatnonzero(codes == code) for code in np.unique(codes)]
        if math.prod(math.factorial(len(group)) for group in groups) > MAX_ORDERS:
            raise Unsupported(f"the rows of the categories have more than {MAX_ORDERS} orders")
        for orders in product(*map(permutations, groups)):
            yield np.argsort(np.concatenate(orders))

    def _iterate_encodings(self) -> Iterator[tuple[Array, Array]]:
        """Yield the rows' weights and targets. CatBoost binarizes a regression target."""
        thresholds = np.unique(self.targets)[:-1] if self.config.loss != "log_loss" else ()
        encodings = [self.targets, *(1.0 * (self.targets > value) for value in thresholds)]
        weightings = np.unique([self.weights, np.ones_like(self.weights)], axis=0)
        return product(weightings, encodings)


def _list_linear_splits(counts: Array, sums: Array) -> Mask:
    """Return the mask of sums - t * counts <= c, for every distinct t and c."""
    with np.errstate(all="ignore"):
        slopes = (sums[:, None] - sums) / (counts[:, None] - counts)
    slopes = np.unique([0.0, *slopes[np.isfinite(slopes)]])
    slopes = np.concatenate([slopes[:1] - 1, (slopes[1:] + slopes[:-1]) / 2, slopes[-1:] + 1])
    intercepts = sums - slopes[:, None] * counts
    return np.asarray(intercepts[:, None, :] <= intercepts[:, :, None]).reshape(-1, len(counts))
