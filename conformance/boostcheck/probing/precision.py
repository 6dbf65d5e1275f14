"""Tolerances at an implementation's precision, which is probed on first use."""

from typing import Any

from boostcheck.contract import tolerances
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.probing.conventions import detect_convention


def compute_tolerance(estimator: Estimator, *values: Any) -> float:
    """Return the absolute error allowed in a result as large as `values`."""
    return tolerances.compute_absolute_tolerance(detect_convention(estimator, "precision"), *values)


def compute_score_tolerance(model: FittedModel, *values: Any) -> float:
    """Return the absolute error allowed in scores as large as `values` or the training targets."""
    return compute_tolerance(model.estimator, model.y, *values)
