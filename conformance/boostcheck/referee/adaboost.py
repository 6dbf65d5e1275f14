"""Verify AdaBoost, by following every sequence of optimal stumps that matches the model so far.

A stump's predictions determine its error, its estimator weight and the next sample weights. So the
scores after each round, or only the labels, are sufficient, and exported trees are not needed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boostcheck.contract import Array
from boostcheck.errors import Unsupported
from boostcheck.referee import rounding
from boostcheck.referee.config import VerifierConfig
from boostcheck.referee.split_candidates import FeatureGrid
from boostcheck.referee.stump_search import CandidateStump, StumpSearch
from boostcheck.referee.violations import AuditResult, Violation
from boostcheck.trees.formatting import format_condition, format_numbers, format_rows
from boostref.algorithms.adaboost import (
    compute_estimator_weight,
    compute_weighted_error,
    normalize_weights,
    update_weights,
)
from boostref.core.dataset import Dataset

MAX_STATES = 500
MAX_LISTED_WEIGHTS = 12
SCORE_SCALES = {"half": 1, "whole": 2, "normalised": 1, "normalised_doubled": 2}


@dataclass(frozen=True)
class AdaBoostState:
    """`error_bound` bounds the relative error of each weight, and the error of the scores."""

    weights: Array
    scores: Array
    total_estimator_weight: float
    error_bound: float


def replay_adaboost(
    stages: Sequence[Array], labels_only: bool, dataset: Dataset, config: VerifierConfig
) -> AuditResult:
    """Verify each of `stages`.

    The replay ends where an optimal stump has error 0 or 0.5, since conventions determine the later
    rounds.
    """
    verifier = AdaBoostVerifier(dataset, config)
    weights = np.array(normalize_weights(np.array(dataset.weights)[verifier.rows].tolist()))
    states = [AdaBoostState(weights, 0 * weights, 0.0, rounding.UNIT_ERROR[config.precision])]
    for round_number, stage in enumerate(stages, 1):
        actual, next_states = stage[verifier.rows, 0], {}
        for state in states:
            if (
                config.get_option("perfect_vote") == "stops"
                and (state.scores * verifier.labels > 0).all()
            ):
                return _make_result(round_number - 1)
            for stump in verifier.find_best_stumps(state):
                error = verifier.compute_error(state, stump.predictions)
                if not state.error_bound < error < 0.5 - state.error_bound:
                    return _make_result(round_number - 1)
                next_state = verifier.apply_stump(state, stump.predictions)
                if verifier.is_output_close(next_state, actual, labels_only):
                    next_states[next_state.scores.round(9).tobytes()] = next_state
        if not next_states:
            violation = verifier.make_violation(states[0], actual, labels_only, round_number)
            return _make_result(round_number - 1, violation)
        if len(next_states) > MAX_STATES:
            raise Unsupported(f"tied stumps produce more than {MAX_STATES} candidate sequences")
        states = list(next_states.values())
    return _make_result(len(stages))


def _make_result(stump_count: int, violation: Violation | None = None) -> AuditResult:
    return AuditResult(violation, split_count=stump_count, leaf_count=2 * stump_count)


class AdaBoostVerifier:
    def __init__(self, dataset: Dataset, config: VerifierConfig) -> None:
        self.config = config
        self.rows = np.array(dataset.get_training_rows())
        X = np.array(dataset.columns).T[self.rows]
        self.labels = 2 * np.array(dataset.targets)[self.rows] - 1
        if np.isnan(X).any():
            raise Unsupported(
                "the verifier does not support missing values in AdaBoost: X contains NaN"
            )
        self.grid = FeatureGrid(X, np.arange(len(self.rows)), config, None)

    def compute_error(self, state: AdaBoostState, predictions: Array) -> float:
        return compute_weighted_error(
            state.weights.tolist(), np.flatnonzero(predictions != self.labels).tolist()
        )

    def apply_stump(self, state: AdaBoostState, predictions: Array) -> AdaBoostState:
        error = self.compute_error(state, predictions)
        alpha = self.config.learning_rate * compute_estimator_weight(error)
        misclassified = np.flatnonzero(predictions != self.labels).tolist()
        weights = np.array(
            normalize_weights(update_weights(state.weights.tolist(), misclassified, alpha))
        )
        error_bound = state.error_bound + rounding.UNIT_ERROR[self.config.precision] / error
        return AdaBoostState(
            weights,
            state.scores + alpha * predictions,
            state.total_estimator_weight + alpha,
            error_bound,
        )

    def compute_score_scale(self, state: AdaBoostState) -> float:
        """Return the ratio of the model's scores to the sum of alpha times prediction."""
        score_option = self.config.get_option("adaboost_score")
        return SCORE_SCALES[score_option] / (
            state.total_estimator_weight if score_option.startswith("normalised") else 1
        )

    def is_output_close(self, state: AdaBoostState, actual: Array, labels_only: bool) -> bool:
        tolerance = 2 * state.error_bound * max(1, self.config.learning_rate)
        if labels_only:
            return bool((state.scores * actual >= -tolerance).all())
        return bool(
            (np.abs(actual / self.compute_score_scale(state) - state.scores) <= tolerance).all()
        )

    def find_best_stumps(self, state: AdaBoostState) -> list[CandidateStump]:
        search = StumpSearch(self.grid, self.labels, state.weights, state.error_bound, self.config)
        return search.find_best_stumps()

    def make_violation(
        self, state: AdaBoostState, actual: Array, labels_only: bool, round_number: int
    ) -> Violation:
        """Report the estimator weight if the stump is optimal, else the stump or sample weights."""
        stumps = self.find_best_stumps(state)
        score_option = self.config.get_option("adaboost_score")
        predictions, step = actual, None
        if not labels_only and (round_number == 1 or not score_option.startswith("normalised")):
            step = actual / SCORE_SCALES[score_option] - state.scores
            predictions = np.sign(step)
        matching_stumps = [
            stump
            for stump in stumps
            if step is not None and (stump.predictions == predictions).all()
        ]
        lines = self._format_stump(state, (matching_stumps or stumps)[0])
        clause = (
            "adaboost.grid-stump" if self.config.get_option("stump") == "grid" else "adaboost.stump"
        )
        if matching_stumps and step is not None:
            clause = "adaboost.alpha"
            message = f"the estimator weight alpha is {format_numbers(np.abs(step).max())}"
        elif step is not None:
            actual_error = format_numbers(self.compute_error(state, predictions))
            message = f"the stump has weighted error {actual_error} and is not optimal"
        else:
            output_name = "labels" if labels_only else "scores"
            message = f"no optimal stump reproduces the model's {output_name}"
        # If round 1 is correct, the most likely cause of an error in round 2 is the weight update.
        return Violation(
            "adaboost.reweight" if round_number == 2 else clause, message, lines, round_number
        )

    def _format_stump(self, state: AdaBoostState, stump: CandidateStump) -> tuple[str, ...]:
        """Show the sample weights, and the derivation of the stump's estimator weight."""
        error, rate = self.compute_error(state, stump.predictions), self.config.learning_rate
        ellipsis = " ..." if len(state.weights) > MAX_LISTED_WEIGHTS else ""
        rate_prefix = "" if rate == 1 else f"{format_numbers(rate)} * "
        misclassified = self.rows[stump.predictions != self.labels]
        return (
            f"sample weights: {format_numbers(state.weights[:MAX_LISTED_WEIGHTS])}{ellipsis}",
            f"the optimal stump {format_condition(stump.condition)} misclassifies "
            f"{format_rows(misclassified)}: weighted error {format_numbers(error)}",
            f"alpha = {rate_prefix}ln({format_numbers(1 - error)} / {format_numbers(error)}) / 2"
            f" = {format_numbers(rate * compute_estimator_weight(error))}",
        )
