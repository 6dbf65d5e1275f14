"""Single precision, which the libraries use for much of what they store.

A Python float holds any float32 exactly. Rounding the result of one addition, subtraction,
multiplication or division therefore gives exactly the result of the float32 operation.
"""

import math
import struct
from array import array
from collections.abc import Iterable

from boostref.core.types import Column

FLOAT32_MIN_SUBNORMAL = 2.0**-149
FLOAT32_MAX = (2 - 2.0**-23) * 2.0**127


def to_float32(value: float) -> float:
    """Return the nearest float32, with ties to even, and infinity on overflow.

    >>> to_float32(0.1), to_float32(2.0**24 + 1), to_float32(1e39)
    (0.10000000149011612, 16777216.0, inf)
    """
    return array("f", (value,))[0]


def to_float32_column(values: Iterable[float]) -> Column:
    """Round each value to float32."""
    return array("f", values).tolist()


def compute_inclusive_threshold(value: float) -> float:
    """Return the largest float64 that rounds to the float32 `value`.

    As a threshold on unrounded values, it routes them as `value` routes the rounded ones.

    >>> threshold = compute_inclusive_threshold(1.0)
    >>> to_float32(threshold), to_float32(math.nextafter(threshold, 2))
    (1.0, 1.0000001192092896)
    """
    if value == math.inf:
        return value
    # For rounding, infinity is equivalent to 2**128, the next power of two.
    midpoint = (max(value, -(2.0**128)) + min(get_adjacent_float32(value, math.inf), 2.0**128)) / 2
    return midpoint if to_float32(midpoint) == value else math.nextafter(midpoint, -math.inf)


def compute_exclusive_threshold(value: float) -> float:
    """Return the largest float64 that rounds to less than the float32 `value`."""
    return (
        value
        if value == -math.inf
        else compute_inclusive_threshold(get_adjacent_float32(value, -math.inf))
    )


def get_adjacent_float32(value: float, direction: float) -> float:
    """Return the next float32 after `value`, towards `direction`.

    >>> get_adjacent_float32(2.0**24, math.inf), get_adjacent_float32(-1.0, 0.0)
    (16777218.0, -0.9999999403953552)
    """
    if value == direction:
        return value
    if value == 0:
        return math.copysign(FLOAT32_MIN_SUBNORMAL, direction)
    # The magnitudes of floats are ordered as their bit patterns are, read as integers.
    (bits,) = struct.unpack("<I", struct.pack("<f", value))
    increases_magnitude = (direction > value) == (value > 0)
    return float(
        struct.unpack("<f", struct.pack("<I", bits + 1 if increases_magnitude else bits - 1))[0]
    )
