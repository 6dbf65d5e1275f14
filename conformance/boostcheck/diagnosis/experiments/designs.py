"""Training data whose splits are found even by a search that skips a feature or a threshold."""

import numpy as np
from numpy.typing import ArrayLike

from boostcheck.contract import Array
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.probing.limits import fit_stump


def encode_bits(bits: ArrayLike, offset: int = 0) -> Array:
    """Return a feature for each column of `bits`, between two features that only hold `offset`."""
    return np.pad(2 * np.array(bits, dtype=np.float64), [(0, 0), (1, 1)]) + offset


def fit_bits(
    estimator: Estimator, bits: Array, y: Array, is_classification: bool = False, **params: float
) -> FittedModel:
    """Fit stumps to two copies of the rows, so that each bit is the middle of three thresholds."""
    X = np.vstack([encode_bits(bits, offset) for offset in (0, 1)])
    return fit_stump(estimator, X, np.tile(y, 2), is_classification, **params)


def measure_bit_effects(model: FittedModel) -> Array:
    """Return the change of the raw score that setting each bit causes."""
    bit_count = model.X.shape[1] - 2
    scores = model.predict_raw(encode_bits(np.vstack([np.zeros(bit_count), np.eye(bit_count)])))
    return np.asarray(scores[1:] - scores[0])
