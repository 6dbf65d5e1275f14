"""Leaf values from several Newton steps on two-class log loss: `newton_steps` = "several"."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from boostcheck.contract import Array
from boostcheck.contract.conventions import MAX_NEWTON_STEPS
from boostcheck.referee import rounding
from boostcheck.referee.config import VerifierConfig
from boostcheck.referee.leaves import LeafBounds
from boostcheck.trees.traversal import RowIndices


@dataclass(frozen=True)
class NewtonSteps:
    """`scores` are those before the tree, and `score_error` is their relative error."""

    targets: Array
    weights: Array
    scores: Array
    score_error: float
    config: VerifierConfig

    def compute_leaves(
        self, rows: RowIndices, partition: RowIndices, values: Array, error_bound: float
    ) -> list[LeafBounds]:
        """Return the leaves after the step count that best matches the tree.

        `partition` and `values` hold the leaf index and the tree's value of each of `rows`.
        """
        rate = self.config.learning_rate
        candidates = [
            (step_count, rate * leaf_values, rate * errors)
            for uses_backtracking in (True, False)
            for step_count, (leaf_values, errors) in enumerate(
                self._iterate_steps(rows, partition, uses_backtracking), 1
            )
            if step_count > 1
        ]
        distances = [
            np.max(np.abs(leaf_values[partition] - values) - errors[partition] - error_bound)
            for _, leaf_values, errors in candidates
        ]
        step_count, leaf_values, errors = candidates[
            np.argmin(np.nan_to_num(distances, nan=np.inf))
        ]
        formula = f"{rate:g} * ({step_count} Newton steps, the count nearest to this tree)"
        return [
            LeafBounds(value, value, error, formula)
            for value, error in zip(leaf_values[:, None], errors[:, None])
        ]

    def _iterate_steps(
        self, rows: RowIndices, partition: RowIndices, uses_backtracking: bool
    ) -> Iterator[tuple[Array, Array]]:
        """Yield the unshrunk leaf values and their error bounds after each step.

        With backtracking, a step that does not lower the tree's total loss is halved instead of
        taken, which also counts as a step.
        """
        targets, weights, scores = self.targets[rows], self.weights[rows], self.scores[rows]
        unit_error = rounding.UNIT_ERROR[self.config.precision]
        regularization = self.config.regularization

        def sum_by_leaf(row_values: Array | float) -> Array:
            return np.bincount(partition, weights * row_values).astype(np.float64)

        def compute_loss(values: Array) -> float:
            return float(
                weights @ np.logaddexp(0, (1 - 2 * targets) * (scores + values[partition]))
            )

        values, scale = sum_by_leaf(0.0), 1.0
        errors = values + 2 * self.score_error * np.abs(scores).max()
        sum_errors = sum_by_leaf(unit_error)
        for _ in range(MAX_NEWTON_STEPS):
            with np.errstate(all="ignore"):  # Without backtracking, the steps may diverge.
                probabilities = 1 / (1 + np.exp(-scores - values[partition]))
                hessians = probabilities * (1 - probabilities)
                residuals = sum_by_leaf(targets - probabilities)
                residuals -= np.clip(residuals, -regularization.reg_alpha, regularization.reg_alpha)
                denominators = np.maximum(
                    sum_by_leaf(hessians) + regularization.reg_lambda, 1e-16 * sum_errors
                )
                steps = scale * residuals / denominators
                loss, next_loss = compute_loss(values), compute_loss(values + steps)
                if uses_backtracking and abs(next_loss - loss) <= unit_error * loss:
                    errors = errors + np.abs(steps)  # Rounding decides whether it is taken.
                if uses_backtracking and not next_loss < loss:
                    scale /= 2
                else:
                    # The derivative of values + steps in values propagates the earlier error.
                    curvatures = sum_by_leaf(
                        hessians * (scale + steps[partition] * (1 - 2 * probabilities))
                    )
                    errors = errors * np.abs(1 - curvatures / denominators)
                    errors += sum_errors * (1 + np.abs(steps)) / denominators
                    values, scale = values + steps, 1.0
            yield values, errors
