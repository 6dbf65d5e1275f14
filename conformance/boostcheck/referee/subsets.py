"""Enumerate subsets, and the sizes that a sampled fraction may have."""

import math
from functools import cache

import numpy as np

from boostcheck.trees.traversal import Mask


@cache
def list_subsets(item_count: int) -> Mask:
    """Return every subset as a mask. Bit i of a subset's index selects item i."""
    return np.asarray((np.arange(1 << item_count)[:, None] >> np.arange(item_count)) & 1 == 1)


def list_sample_sizes(count: int, fraction: float) -> list[int]:
    """Return `fraction` * `count` rounded down and up, and at least 1, in ascending order.

    The fraction may be stored as a float32, which moves an integer product to either side.

    >>> list_sample_sizes(10, 0.5), list_sample_sizes(10, 0.25), list_sample_sizes(10, 0.7)
    ([5], [2, 3], [6, 7])
    """
    products = fraction * count, float(np.float32(fraction)) * count
    low, high = math.floor(min(products)), math.ceil(max(products))
    return list(range(max(low, 1), max(high, 1) + 1))
