"""Detect whether a tie between splits decides a result of the reference."""

from collections.abc import Callable

import numpy as np

from boostcheck.contract import Array
from boostcheck.datasets.generator import make_rng

WEIGHT_PERTURBATION = 1e-4
"""A thousand times the rounding error of float32."""
MAX_RELATIVE_CHANGE = 10 * WEIGHT_PERTURBATION

type Compute = Callable[[Array, slice], Array]
"""Maps row weights, and the order in which to pass the columns, to a result."""


def compute_if_untied(compute: Compute, weights: Array) -> Array | None:
    """Return the result for `weights`, or None if another correct implementation may differ.

    Opposite perturbations of the weights reverse the order of two nearly equal gains. Reversing
    the columns does so for two features that partition the rows alike.
    """
    noise = WEIGHT_PERTURBATION * make_rng(0).uniform(-1, 1, len(weights))
    result = compute(weights, slice(None))
    tolerance = MAX_RELATIVE_CHANGE * np.abs(result).max()
    for sign in (1, -1):
        perturbed_result = compute(weights * (1 + sign * noise), slice(None, None, sign))
        if np.abs(perturbed_result - result).max() > tolerance:
            return None
    return result
