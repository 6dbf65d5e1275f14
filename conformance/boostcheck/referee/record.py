"""The observable state of a model, from which its training is replayed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from boostcheck.contract import Array
from boostcheck.contract.tolerances import compute_magnitude
from boostcheck.referee import rounding
from boostcheck.referee.proposals import UsedThresholds, collect_thresholds


@dataclass(frozen=True)
class TrainingRecord:
    """`stages` holds the base scores and the scores after each round, with shape (training rows,
    outputs). `trees` is None unless the model exports them. Without trees, `thresholds` holds those
    that the predictions show for binned features, by round and output.
    """

    stages: Sequence[Array]
    trees: Mapping[str, Any] | None = None
    labels_only: bool = False
    thresholds: Sequence[Sequence[UsedThresholds]] = ()

    def compute_contributions(self, round_number: int, precision: str) -> tuple[Array, float]:
        """Return what a round adds to each score, and the error bound of that subtraction."""
        previous_scores, scores = self.stages[round_number - 1 : round_number + 1]
        magnitude = compute_magnitude(previous_scores, scores)
        error_bound = 2 * rounding.compute_score_error(precision, round_number) * magnitude
        return scores - previous_scores, error_bound

    def get_tree_thresholds(self, round_number: int, output: int) -> UsedThresholds:
        if self.trees is not None:
            return collect_thresholds(self.trees["rounds"][round_number - 1][output])
        return self.thresholds[round_number - 1][output] if self.thresholds else {}

    def collect_model_thresholds(self) -> UsedThresholds:
        rounds = self.thresholds if self.trees is None else self.trees["rounds"]
        thresholds: UsedThresholds = {}
        for round_number, round_trees in enumerate(rounds, 1):
            for output in range(len(round_trees)):
                for feature, values in self.get_tree_thresholds(round_number, output).items():
                    thresholds.setdefault(feature, []).extend(values)
        return thresholds
