"""The per-row statistics from which splits are scored, each with a rounding error bound."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from boostcheck.contract import Array
from boostcheck.referee import rounding
from boostcheck.trees.formatting import format_numbers
from boostcheck.trees.traversal import RowIndices
from boostref.algorithms.xgboost.objective import (
    Regularization,
    compute_split_gain,
)

GRADIENT, HESSIAN, GRADIENT_ERROR, HESSIAN_ERROR, COUNT, COVER, COVER_ERROR = range(7)


@dataclass(frozen=True)
class GradientStatistics:
    """`entries` has shape (rows, outputs, the fields above), and is additive over rows.

    The cover is the quantity that `min_child_weight` limits: the hessian of the loss, even where
    splits are scored with sample weights instead.

    Gini impurity is the squared error of class indicators, so it uses the same statistics.
    """

    entries: Array
    shared_error: Array
    """Added to the error bounds of every sum, regardless of its row count."""
    regularization: Regularization

    def sum_rows(self, rows: RowIndices) -> Array:
        return np.asarray(self.entries.take(rows, axis=0).sum(axis=0))

    def apply_sample(self, multipliers: Array) -> "GradientStatistics":
        """Scale each row's statistics. A row counts as one unless its multiplier is 0."""
        entries = self.entries * multipliers[:, None, None]
        entries[..., COUNT] = multipliers[:, None] > 0
        shared_error = self.shared_error * max(1.0, multipliers.max())
        return replace(self, entries=entries, shared_error=shared_error)

    def remove_regularization(self) -> "GradientStatistics":
        regularization = replace(
            self.regularization, reg_lambda=0.0, reg_alpha=0.0, max_delta_step=0.0
        )
        return replace(self, regularization=regularization)

    def replace_cover(self, other: "GradientStatistics") -> "GradientStatistics":
        entries = np.concatenate([self.entries[..., :COVER], other.entries[..., COVER:]], axis=-1)
        return replace(self, entries=entries)

    def compute_leaf_values(self, sums: Array) -> Array:
        """Return the optimal leaf value for each of `sums`."""
        regularization, gradients = self.regularization, sums[..., GRADIENT]
        numerators = np.clip(gradients, -regularization.reg_alpha, regularization.reg_alpha)
        denominators = sums[..., HESSIAN] + regularization.reg_lambda
        values = (numerators - gradients) / np.where(denominators > 0, denominators, np.inf)
        max_step = regularization.max_delta_step
        return np.asarray(np.clip(values, -max_step, max_step) if max_step else values)

    def compute_leaf_scores(self, sums: Array) -> Array:
        """Return the reduction of the objective at the optimal leaf value, for each of `sums`."""
        values, regularization = self.compute_leaf_values(sums), self.regularization
        quadratic_terms = (sums[..., HESSIAN] + regularization.reg_lambda) * values * values / 2
        penalties = regularization.reg_alpha * np.abs(values)
        return np.asarray(-sums[..., GRADIENT] * values - quadratic_terms - penalties)

    def compute_gains(self, left: Array, total: Array) -> tuple[Array, Array]:
        """Return each split's gain and its error bound, given the sums of its left child.

        `total` holds the sums of one node, or of each split's node.
        """
        right = total - left
        function: Any = partial(compute_split_gain, regularization=self.regularization)
        if self.regularization.reg_alpha or self.regularization.max_delta_step:
            function = np.vectorize(function, otypes=[float])
        child_sums = [side[..., field] for side in (left, right) for field in (GRADIENT, HESSIAN)]
        with np.errstate(all="ignore"):
            gains = function(*child_sums)
            gains = (gains if np.isfinite(gains).all() else np.nan_to_num(gains)).sum(axis=1)
        sums = np.concatenate([left, right, total.reshape(-1, *left.shape[1:])])
        errors, count = self.compute_score_errors(sums).sum(axis=-1), len(left)
        return gains, errors[:count] + errors[count : 2 * count] + errors[2 * count :]

    def compute_value_errors(self, sums: Array) -> Array:
        """Bound the error in v = -G / (H + lambda) by (dG + |v| dH) / (H + lambda - dH).

        If dH exceeds H + lambda, as under saturated probabilities, only clipping bounds v.
        """
        magnitude, gradient_error, hessian_error, min_denominator = self._compute_error_terms(sums)
        errors = (gradient_error + magnitude * hessian_error) / min_denominator
        is_bounded = sums[..., HESSIAN] + self.regularization.reg_lambda > hessian_error
        return np.where(is_bounded, errors, 2 * self.regularization.max_delta_step or np.inf)

    def compute_score_errors(self, sums: Array) -> Array:
        """Bound the error of a leaf's score, whose derivatives in G and H are |v| and v**2 / 2."""
        magnitude, gradient_error, hessian_error, min_denominator = self._compute_error_terms(sums)
        with np.errstate(over="ignore"):
            magnitude = magnitude + (gradient_error + magnitude * hessian_error) / min_denominator
            if self.regularization.max_delta_step:
                magnitude = np.minimum(magnitude, self.regularization.max_delta_step)
            errors = magnitude * (gradient_error + magnitude * hessian_error / 2)
        return np.where(sums[..., COUNT] > 0, errors, 0.0)

    def format_sums(self, sums: Array) -> str:
        return f"G = {format_numbers(sums[:, GRADIENT])}, H = {format_numbers(sums[:, HESSIAN])}"

    def _compute_error_terms(self, sums: Array) -> tuple[Array, Array, Array, Array]:
        """Return |v|, dG, dH and a positive lower bound on H + lambda."""
        errors = np.abs(sums) + self.shared_error
        gradient_error, hessian_error = errors[..., GRADIENT_ERROR], errors[..., HESSIAN_ERROR]
        denominator = sums[..., HESSIAN] + self.regularization.reg_lambda
        min_denominator = np.maximum(denominator - hessian_error, 1e-16 * hessian_error)
        magnitude = np.abs(sums[..., GRADIENT]) / np.maximum(denominator, min_denominator)
        return magnitude, gradient_error, hessian_error, min_denominator


def build_gradient_statistics(
    gradients: Array,
    hessians: Array,
    gradient_errors: Array,
    hessian_errors: Array,
    regularization: Regularization,
    precision: str,
) -> GradientStatistics:
    """Stack the statistics. Each array has shape (rows, outputs), or broadcasts to that shape."""
    unit_error = rounding.UNIT_ERROR[precision]
    gradient_errors = gradient_errors + unit_error * np.abs(gradients)
    hessian_errors = hessian_errors + unit_error * hessians
    columns = gradients, hessians, gradient_errors, hessian_errors, 1.0, hessians, hessian_errors
    entries = np.stack(np.broadcast_arrays(*columns), axis=-1)
    magnitude_sums = np.abs(entries[..., [GRADIENT, HESSIAN]]).sum(axis=0)
    shared_error = np.zeros(entries.shape[1:])
    shared_error[:, [GRADIENT_ERROR, HESSIAN_ERROR]] = (
        rounding.compute_sum_error(precision, len(entries)) * magnitude_sums
    )
    return GradientStatistics(entries, shared_error, regularization)
