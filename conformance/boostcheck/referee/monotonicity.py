"""Score splits and bound leaves under monotonic constraints.

A node's value is limited to its bounds. A split on a constrained feature must order its children's
values, whose midpoint then separates the bounds of the two subtrees.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boostcheck.contract import Array
from boostcheck.errors import Unsupported
from boostcheck.referee.gradient_statistics import COUNT, GRADIENT, HESSIAN
from boostcheck.referee.leaves import LeafBounds
from boostcheck.referee.split_candidates import SplitCandidates
from boostcheck.referee.split_scoring import SplitScorer
from boostcheck.referee.violations import SpecViolationError
from boostcheck.trees.formatting import format_numbers, format_rows
from boostcheck.trees.traversal import Mask, Node, RowIndices, compute_left_mask


@dataclass(frozen=True)
class ValueBounds:
    """The bounds of a value before shrinkage. Each has a rounding error of at most `error`."""

    low: float = -np.inf
    high: float = np.inf
    error: float = 0.0


class MonotoneScorer(SplitScorer):
    """`apply_split` must be called for a node before its children are scored."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        config = self.config
        if config.get_option("split_score") != "newton":
            raise Unsupported("the verifier supports monotonic_cst only with split_score=newton")
        self.option = config.get_option("monotone_bounds")
        if self.option == "other":
            raise Unsupported("with monotone_bounds=other, the verifier supports only stumps")
        self.directions = np.array(config.params["monotonic_cst"])
        self._bounds: dict[bytes, ValueBounds] = {}

    def get_node_key(self, rows: RowIndices) -> object:
        return rows.tobytes(), self._get_bounds(rows)

    def is_constrained(self, condition: Node) -> bool:
        return bool(self.directions[condition["feature"]])

    def apply_split(self, condition: Node, rows: RowIndices) -> None:
        is_left = compute_left_mask(condition, self.grid.X, rows)
        children, bounds = (rows[is_left], rows[~is_left]), self._get_bounds(rows)
        if not (is_left.any() and (~is_left).any()):
            return
        child_bounds = [bounds, bounds]
        if self.is_constrained(condition):
            sums = np.array([self.statistics.sum_rows(child) for child in children])
            values, errors = self._compute_values(sums, bounds)
            candidates = SplitCandidates.from_sums(condition["feature"], sums[0])
            if not self._check_order(candidates, rows)[0][0]:
                raise SpecViolationError(
                    "newton.monotonic",
                    f"the split of {format_rows(rows)} on feature {condition['feature']} has the "
                    f"child values {format_numbers(values)}, which violate its constraint "
                    f"{self.directions[condition['feature']]}",
                )
            midpoint, error = float(values.mean()), float(errors.max())
            child_bounds = [
                ValueBounds(bounds.low, midpoint, error),
                ValueBounds(midpoint, bounds.high, error),
            ][:: 1 if self._is_left_lower(condition, values, error) else -1]
        self._bounds |= {child.tobytes(): item for child, item in zip(children, child_bounds)}

    def bound_leaf(self, leaf: LeafBounds, rows: RowIndices) -> LeafBounds:
        bounds, rate = self._get_bounds(rows), self.config.learning_rate
        value = np.clip(leaf.low, rate * bounds.low, rate * bounds.high)
        formula = leaf.formula
        if (value != leaf.low).any():
            formula = f"({formula}, limited to the bound that monotonic_cst gives)"
        return replace(
            leaf, low=value, high=value, error=leaf.error + rate * bounds.error, formula=formula
        )

    def compute_gains(
        self, candidates: SplitCandidates, rows: RowIndices
    ) -> tuple[Array, Array, Mask, Mask]:
        gains, errors, _, _ = super().compute_gains(candidates, rows)
        total, bounds = self.statistics.sum_rows(rows), self._get_bounds(rows)
        terms = [(-1, candidates.left), (-1, total - candidates.left)]
        if self.option != "midpoint_free_parent":
            terms.append((1, total[None]))
        for sign, sums in terms if bounds != ValueBounds() else ():
            reductions, reduction_errors = self._compute_score_reductions(sums, bounds)
            gains, errors = gains + sign * reductions, errors + reduction_errors
        return gains, errors, *self._check_order(candidates, rows)

    def _get_bounds(self, rows: RowIndices) -> ValueBounds:
        return self._bounds.get(rows.tobytes(), ValueBounds())

    def _is_left_lower(self, condition: Node, values: Array, error: float) -> bool:
        if abs(values[0] - values[1]) <= 2 * error:
            return bool(self.directions[condition["feature"]] > 0)
        return bool(values[0] < values[1])

    def _compute_values(self, sums: Array, bounds: ValueBounds) -> tuple[Array, Array]:
        """Return the bounded value of each of `sums`, and its error bound."""
        values = np.clip(self.statistics.compute_leaf_values(sums)[:, 0], bounds.low, bounds.high)
        return values, self.statistics.compute_value_errors(sums)[:, 0] + bounds.error

    def _compute_score_reductions(self, sums: Array, bounds: ValueBounds) -> tuple[Array, Array]:
        """Return the amount by which `bounds` lower each score, and its error bound."""
        regularization = self.statistics.regularization
        values, errors = self._compute_values(sums, bounds)
        gradients, hessians = sums[:, 0, GRADIENT], sums[:, 0, HESSIAN] + regularization.reg_lambda
        reg_alpha = regularization.reg_alpha
        thresholded = gradients - np.clip(gradients, -reg_alpha, reg_alpha)
        quadratic_terms = hessians * values**2 / 2
        scores = {
            "midpoint": -gradients * values - quadratic_terms - reg_alpha * np.abs(values),
            "midpoint_free_parent": -thresholded * values - quadratic_terms,
            "midpoint_linear": -thresholded * values / 2,
        }[self.option]
        is_at_bound = values != self.statistics.compute_leaf_values(sums)[:, 0]
        reductions = np.where(
            is_at_bound, self.statistics.compute_leaf_scores(sums)[:, 0] - scores, 0
        )
        slopes = np.abs(gradients) + hessians * np.abs(values) + reg_alpha
        return reductions, slopes * np.where(sums[:, 0, COUNT] > 0, errors, 0.0)

    def _check_order(self, candidates: SplitCandidates, rows: RowIndices) -> tuple[Mask, Mask]:
        """Return whether each split may satisfy its feature's constraint, and whether it must.

        The split of missing from present values may have the missing ones on either side.
        """
        total, bounds = self.statistics.sum_rows(rows), self._get_bounds(rows)
        left, left_errors = self._compute_values(candidates.left, bounds)
        right, right_errors = self._compute_values(total - candidates.left, bounds)
        directions, errors = self.directions[candidates.features], left_errors + right_errors
        missing_counts = self.statistics.entries[rows, 0, COUNT] @ np.isnan(self.grid.X[rows])
        missing_counts, left_counts = (
            missing_counts[candidates.features],
            candidates.left[:, 0, COUNT],
        )
        may_isolate_missing = (missing_counts == left_counts) | (
            missing_counts == total[0, COUNT] - left_counts
        )
        increases = directions * (right - left)
        allowed = (increases >= -errors) | may_isolate_missing
        return allowed, (directions == 0) | ((increases > errors) & ~may_isolate_missing)
