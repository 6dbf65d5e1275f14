"""Score the splits of a classification tree or stump by entropy instead of Gini impurity."""

import numpy as np

from boostcheck.contract import Array
from boostcheck.referee.gradient_statistics import (
    COUNT,
    GRADIENT,
    GRADIENT_ERROR,
    HESSIAN,
    GradientStatistics,
)

TINY = np.finfo(np.float64).tiny


class EntropyStatistics(GradientStatistics):
    """The hessian is the row's weight. With one output, the gradient is the weight times a label
    of -1 or +1. With several, it is the negated weight in the output of the row's class.
    """

    def compute_gains(self, left: Array, total: Array) -> tuple[Array, Array]:
        """Return half of the fall in weighted entropy, as the other gains have the factor 1/2."""
        entropies, errors = zip(*map(self._compute_entropy, (total, left, total - left)))
        gains = entropies[0] - entropies[1] - entropies[2]
        return gains / 2, (errors[0] + errors[1] + errors[2]) / 2

    def _compute_entropy(self, sums: Array) -> tuple[Array, Array]:
        """Return the sum of c ln(W / c) over the class weights c, and its error bound."""
        weight, class_weights = np.maximum(sums[..., :1, HESSIAN], TINY), -sums[..., GRADIENT]
        if class_weights.shape[-1] == 1:
            class_weights = (weight + class_weights * [-1, 1]) / 2
        class_weights = np.clip(class_weights, 0, weight)
        weight_errors = 2 * (np.abs(sums) + self.shared_error)[..., GRADIENT_ERROR]
        # The derivative in c is ln(W / c), which is unbounded only within the error of c = 0.
        slopes = np.log(weight) - np.log(np.maximum(class_weights, TINY))
        max_slopes = 1 + np.log(weight) - np.log(np.maximum(class_weights, weight_errors + TINY))
        errors = (weight_errors * np.maximum(max_slopes, 1)).sum(axis=-1)
        return (class_weights * slopes).sum(axis=-1), np.where(sums[..., 0, COUNT], errors, 0.0)


def use_entropy(statistics: GradientStatistics) -> GradientStatistics:
    """Return `statistics` with gains that measure entropy."""
    return EntropyStatistics(**vars(statistics))
