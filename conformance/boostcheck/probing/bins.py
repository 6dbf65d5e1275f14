"""Infer a feature's bins from `bin_edges`, or from predictions.

A deep tree fitted to an increasing target gives each bin a distinct score.
"""

from typing import Any

import numpy as np

from boostcheck.contract import Array
from boostcheck.contract.algorithms import BIN_EDGES
from boostcheck.contract.tolerances import compute_absolute_tolerance
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.implementation.failures import MismatchError


def infer_bins(estimator: Estimator, x: Array, max_bins: int, **params: Any) -> Array:
    """Return the bin index of each of the ascending values `x`."""
    if estimator.algorithm in BIN_EDGES:
        return assign_bins(estimator.call_component(values=x, max_bins=max_bins, **params), x)
    model = estimator.fit(x, np.unique(x, return_inverse=True)[1], max_bins=max_bins, **params)
    return infer_bins_from_scores(model, x)


def infer_bins_from_scores(model: FittedModel, x: Array) -> Array:
    tolerance = compute_absolute_tolerance("float32", model.y)
    is_new_bin = np.abs(np.diff(model.predict_raw(x))) > tolerance
    return np.concatenate([[0.0], np.cumsum(is_new_bin)])


def assign_bins(thresholds: Any, x: Array) -> Array:
    """Validate `thresholds`, the result of `bin_edges`, and return the bin index of each value."""
    is_numeric = isinstance(thresholds, list) and all(
        type(threshold) in (int, float) for threshold in thresholds
    )
    if not is_numeric or np.isnan(thresholds).any() or thresholds != sorted(set(thresholds)):
        summary = "bin_edges does not return a strictly increasing list of numbers"
        raise MismatchError(summary, method="call", actual=thresholds)
    return np.searchsorted(thresholds, x).astype(np.float64)
