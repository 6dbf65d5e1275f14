"""Functions for the tests of patching, so that those do not depend on the reference's source."""

import math
from dataclasses import dataclass


def compute_midpoint(low: float, high: float) -> float:
    """Return the mean of `low` and `high`."""
    return low / 2 + high / 2


@dataclass
class Interval:
    low: float
    high: float

    def get_width(self) -> float:
        width = self.high - self.low
        return math.fabs(width)
