"""Convert a library's class probabilities to the contract's shape."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from boostcheck.contract import Array


def to_probability_matrix(probabilities: Array) -> Array:
    """Return shape (n, K), given that shape or the positive class's probabilities, (n,)."""
    if probabilities.ndim == 2:
        return probabilities
    return np.column_stack([1 - probabilities, probabilities])
