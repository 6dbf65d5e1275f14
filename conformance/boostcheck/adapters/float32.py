"""Convert a threshold on float32 features to the equivalent threshold on float64 features.

boostref.dialects.float32 computes the same values, but boostref requires Python 3.12, and the
adapters also run in older environments.
"""

import math

import numpy as np


def to_float32(value: float) -> float:
    """Return the nearest float32, and infinity on overflow."""
    with np.errstate(over="ignore"):
        return float(np.float32(value))


def compute_inclusive_threshold(value: float) -> float:
    """Return the largest float64 that rounds to the float32 `value`."""
    if value == math.inf:
        return value
    # For rounding, infinity is equivalent to 2**128, the next power of two.
    bounds = np.clip([value, _get_next_float32(value, math.inf)], -(2.0**128), 2.0**128)
    midpoint = float(bounds.mean())
    return midpoint if to_float32(midpoint) == value else math.nextafter(midpoint, -math.inf)


def compute_exclusive_threshold(value: float) -> float:
    """Return the largest float64 that rounds to less than the float32 `value`."""
    if value == -math.inf:
        return value
    return compute_inclusive_threshold(_get_next_float32(value, -math.inf))


def _get_next_float32(value: float, direction: float) -> float:
    with np.errstate(over="ignore", under="ignore"):
        return float(np.nextafter(np.float32(value), np.float32(direction)))
