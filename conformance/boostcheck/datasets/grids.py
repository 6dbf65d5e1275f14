"""Full factorial feature matrices, in which every split gives children of equal size."""

from itertools import product

import numpy as np

from boostcheck.contract import Array


def make_sign_grid(feature_count: int, repeat_count: int = 1) -> Array:
    """Return every combination of -1 and +1, with the whole grid repeated `repeat_count` times."""
    return np.array(list(product([-1.0, 1.0], repeat=feature_count)) * repeat_count)
