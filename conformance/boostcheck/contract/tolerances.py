"""The tolerance between a correct output and the exact value, for each precision."""

from typing import Any

import numpy as np

# Machine epsilon: the difference between 1 and the next representable number.
EPSILON = {"float64": 2.0**-52, "float32": 2.0**-23}

# Error allowed in a score, as a fraction of the largest magnitude in its computation.
RELATIVE_TOLERANCE = {
    # Rounding in sums of a few thousand terms over tens of rounds stays below 1e-12. The margin
    # covers the epsilons, up to 1e-10, that implementations add to denominators and logarithms.
    "float64": 1e-9,
    # Gradients, leaves and running scores are each rounded to 1.2e-7 in every round, and a Newton
    # step divides by a hessian that carries the same error: about 170 roundings in all.
    "float32": 2e-5,
}

SOLVER_TOLERANCE = 0.01
"""Ten times 1e-3, the score error at which iterative solvers commonly stop."""


def compute_magnitude(*values: Any) -> float:
    """Return the largest finite absolute value in `values`, which are numbers or arrays."""
    magnitudes = [np.abs(np.asarray(value, dtype=np.float64)) for value in values]
    return max(
        (float(array[np.isfinite(array)].max(initial=0.0)) for array in magnitudes), default=0.0
    )


def compute_absolute_tolerance(precision: str, *values: Any) -> float:
    """Return the absolute error allowed in a result computed from, or as large as, `values`."""
    return RELATIVE_TOLERANCE[precision] * compute_magnitude(*values)


def is_close(actual: Any, expected: Any, tolerance: Any) -> bool:
    """Return whether shapes match and all elements are within `tolerance`. NaN is never close."""
    if np.shape(actual) != np.shape(expected):
        return False
    return bool(np.isclose(actual, expected, rtol=0.0, atol=tolerance).all())
