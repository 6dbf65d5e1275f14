"""Replay a model round by round, computing each round's gradients from its own earlier scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boostcheck.contract import Array
from boostcheck.contract.algorithms import get_traits
from boostcheck.errors import Unsupported
from boostcheck.referee.adaboost import replay_adaboost
from boostcheck.referee.config import VerifierConfig
from boostcheck.referee.histogram_scoring import HistogramScorer, supports_histograms
from boostcheck.referee.leaves import compute_base_score_bounds
from boostcheck.referee.monotonicity import MonotoneScorer
from boostcheck.referee.objectives import TreeObjective, iterate_round_objectives
from boostcheck.referee.ordered_modes import OrderedModeVerifier
from boostcheck.referee.proposals import UsedThresholds
from boostcheck.referee.record import TrainingRecord
from boostcheck.referee.row_sampling import (
    list_row_samples,
    make_sample_error,
    select_matching_samples,
)
from boostcheck.referee.split_candidates import FeatureGrid
from boostcheck.referee.split_scoring import SplitScorer
from boostcheck.referee.symmetric import index_distinct_columns, iterate_symmetric_trees
from boostcheck.referee.target_statistics import TargetStatisticVerifier
from boostcheck.referee.tree_recovery import recover_and_verify_tree
from boostcheck.referee.trees import verify_depth, verify_tree
from boostcheck.referee.violations import AuditResult, SpecViolationError
from boostcheck.trees.formatting import format_numbers
from boostcheck.trees.traversal import Tree, find_leaf_indices, iterate_trees, predict_round
from boostref.core.dataset import Dataset


def replay_training(
    record: TrainingRecord, dataset: Dataset, configs: Sequence[VerifierConfig]
) -> AuditResult:
    """Accept a model that is correct under any of `configs`.

    Otherwise return the result with the most verified leaves.
    """
    failures, unsupported_error = [], None
    for config in configs:
        try:
            if get_traits(config.algorithm).is_stump_vote:
                result = replay_adaboost(record.stages[1:], record.labels_only, dataset, config)
            else:
                result = BoostingVerifier(record, dataset, config).verify_rounds()
        except Unsupported as error:
            unsupported_error = error
            continue
        if result:
            return result
        failures.append(result)
    if unsupported_error:
        raise unsupported_error
    return max(failures, key=lambda result: result.leaf_count)


class BoostingVerifier:
    def __init__(self, record: TrainingRecord, dataset: Dataset, config: VerifierConfig) -> None:
        self.record, self.dataset, self.config = record, dataset, config
        self.rows = np.array(dataset.get_training_rows())
        self.X = np.array(dataset.columns).T
        if config.params["mode"] != "plain" and (
            config.params["subsample"] < 1 or config.list_statistic_features(self.X, self.rows)
        ):
            self.config = replace(config, has_unknown_supporting_models=True)
        self.is_symmetric = get_traits(config.algorithm).has_symmetric_trees
        self.scorer_class = MonotoneScorer if config.is_constrained else SplitScorer
        self.split_count = self.leaf_count = 0
        self.output: int | None = None

    def verify_rounds(self) -> AuditResult:
        round_number = 0
        try:
            self._verify_base_score()
            if self.config.params["offset"] is not None:
                offsets = self.config.get_offsets(len(self.X))
                stages = [stage + offsets for stage in self.record.stages]
                self.record = replace(self.record, stages=stages)
            is_global = self.config.params["split_search"] == "exact"
            grid = self._build_grid(self.record.collect_model_thresholds() if is_global else {})
            if verifier := self._make_stateful_verifier(grid):
                for tree in iterate_trees(self.record.trees or {"rounds": []}):
                    verify_depth(tree, self.config)
                return verifier.verify_rounds()
            for round_number in range(1, len(self.record.stages)):
                self._verify_round(round_number, grid)
        except SpecViolationError as error:
            violation = replace(error.violation, round=round_number, output=self.output)
            if self.record.trees is None:
                violation = replace(violation, node=None)
            return AuditResult(violation, self.split_count, self.leaf_count)
        return AuditResult(None, self.split_count, self.leaf_count)

    def _build_grid(self, thresholds: UsedThresholds) -> FeatureGrid:
        if self.config.get_option("neighbours") == "node":
            thresholds = {}  # A threshold between a node's values does not locate a bin's end.
        return FeatureGrid(
            self.X, self.rows, self.config, thresholds, self.record.trees is not None
        )

    def _make_stateful_verifier(
        self, grid: FeatureGrid
    ) -> TargetStatisticVerifier | OrderedModeVerifier | None:
        """Return a verifier if the splits depend on more than the model's own scores."""
        params = self.config.params
        if not grid.statistic_features:
            is_ordered = params["mode"] != "plain" and not self.config.allows_any_split
            return OrderedModeVerifier(self.record, self.dataset, grid) if is_ordered else None
        if params["subsample"] < 1:
            raise Unsupported("the verifier supports target statistics only with subsample=1")
        return TargetStatisticVerifier(self.record, self.dataset, grid)

    def _verify_base_score(self) -> None:
        bounds = compute_base_score_bounds(self.dataset, self.config)
        base_scores = self.record.stages[0][0]
        if get_traits(self.config.algorithm).is_single_tree:
            base_scores = base_scores[:1]
        if len(base_scores) != len(bounds.low):
            message = f"the model has {len(base_scores)} base scores, expected {len(bounds.low)}"
            raise SpecViolationError("boosting.start", message)
        shift = np.mean(base_scores - bounds.low) if len(base_scores) > 1 else 0.0
        if not bounds.contains_values(base_scores - shift):
            raise SpecViolationError(
                "boosting.start",
                f"the base score is {format_numbers(base_scores)}",
                [f"expected {bounds}"],
            )

    def _verify_round(self, round_number: int, grid: FeatureGrid) -> None:
        errors = []
        for objectives in iterate_round_objectives(
            self.dataset, self.record.stages[round_number - 1], self.config, round_number
        ):
            samples = None
            if self.config.format_row_sampling():
                samples = list_row_samples(self.dataset, objectives, self.config, round_number)
            try:
                for objective in objectives:
                    self.output = objective.outputs[0] if len(objectives) > 1 else None
                    split_count, leaf_count = self._verify_objective(
                        objective, samples, round_number, grid
                    )
                    self.split_count += split_count
                    self.leaf_count += leaf_count
            except SpecViolationError as error:
                errors.append(error)
            else:
                return
        raise max(errors, key=lambda error: error.violation.node or 0)

    def _verify_objective(
        self, objective: TreeObjective, samples: Array | None, round_number: int, grid: FeatureGrid
    ) -> tuple[int, int]:
        """Verify one tree, on some of `samples` if the rows are sampled."""
        if self.config.params["split_search"] == "per_tree":
            thresholds = self.record.get_tree_thresholds(round_number, objective.outputs[0])
            grid = self._build_grid(thresholds)
        if self.record.trees is None:
            values, error_bound = self.record.compute_contributions(
                round_number, self.config.precision
            )
            trees, values = None, values[:, objective.outputs]
        else:
            trees = self._get_trees(objective, round_number)
            values, error_bound = predict_round(trees, self.X), 0.0
        if samples is None:
            scorer = self.scorer_class(grid, objective.statistics, self.config)
            is_plain_tree = not self.is_symmetric and not self.config.is_constrained
            if trees and is_plain_tree and supports_histograms(grid, objective.statistics):
                scorer = HistogramScorer(
                    grid, objective.statistics, self.config, trees[0], self.rows
                )
            return self._verify_structure(trees, values, error_bound, objective, scorer)
        errors, unsupported_error = [], None
        for sample in select_matching_samples(
            samples, values, self.rows, objective, self.config, error_bound
        ):
            sampled = objective.apply_sample(sample)
            scorer = self.scorer_class(grid, sampled.statistics, self.config, objective.statistics)
            try:
                return self._verify_structure(trees, values, error_bound, sampled, scorer)
            except SpecViolationError as error:
                errors.append((sample, error))
            except Unsupported as error:
                unsupported_error = error
        raise unsupported_error or make_sample_error(errors, values[self.rows], self.config)

    def _verify_structure(
        self,
        trees: list[Tree] | None,
        values: Array,
        error_bound: float,
        objective: TreeObjective,
        scorer: SplitScorer,
    ) -> tuple[int, int]:
        """Return the split count and the leaf count, or raise SpecViolationError."""
        rows, partition = self.rows, None
        if self.is_symmetric:
            for tree in trees or ():
                verify_depth(tree, self.config)
            # An exported tree may merge the leaves that only unsampled rows reach.
            if trees and objective.is_sampled is None:
                leaf_indices = [find_leaf_indices(tree, self.X)[rows] for tree in trees]
                partition = index_distinct_columns(np.array(leaf_indices))
            try:
                depth, partition = next(
                    iterate_symmetric_trees(
                        values[rows], partition, rows, objective, scorer, error_bound
                    )
                )
            except SpecViolationError as error:
                if trees and len(trees) == 1 and error.leaf_rows is not None:
                    node_indices = find_leaf_indices(trees[0], self.X[error.leaf_rows])
                    error.attach_tree(trees[0], int(node_indices[0]))
                raise
            return depth, int(partition.max()) + 1
        if trees is None:
            tree = recover_and_verify_tree(values, rows, objective, scorer, error_bound)
        else:
            verify_tree(tree := trees[0], rows, objective, scorer)
        leaf_count = len(set(find_leaf_indices(tree, self.X)[rows].tolist()))
        return leaf_count - 1, leaf_count

    def _get_trees(self, objective: TreeObjective, round_number: int) -> list[Tree]:
        assert self.record.trees
        trees: list[Tree] = self.record.trees["rounds"][round_number - 1]
        return (
            trees if self.config.loss == "gini" else [trees[output] for output in objective.outputs]
        )
