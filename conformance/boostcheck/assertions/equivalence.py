"""Compare two fits that must be equal up to tie-breaking."""

import numpy as np

from boostcheck.assertions.outputs import compute_outputs, resolve_output_method
from boostcheck.contract import Array, tolerances
from boostcheck.implementation.estimator import FittedModel
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.precision import compute_score_tolerance
from boostcheck.referee import audit_fitted_model
from boostcheck.referee.estimators import convert_to_mismatch_error


def assert_models_equivalent(
    original: FittedModel, modified: FittedModel, rows: Array, summary: str
) -> bool:
    """Assert that two models are equal up to tie-breaking. Return whether their outputs are equal.

    `rows` are the training rows of `original`, in the features of `modified`. One tie that is
    broken differently changes every later tree, so models that differ pass if the referee
    verifies both.
    """
    expected, actual = compute_outputs(original, original.X), compute_outputs(modified, rows)
    if actual.ndim == 2 and modified.is_boosted_classifier:
        # Class scores are defined up to an additive constant.
        expected = expected + np.mean(actual - expected)
    tolerance = compute_score_tolerance(modified, expected)
    if tolerances.is_close(actual, expected, tolerance):
        return True
    if violation := audit_fitted_model(original).finding:
        raise convert_to_mismatch_error(violation, original)
    if violation := audit_fitted_model(modified).finding:
        raise MismatchError(
            summary,
            model=modified,
            lines=[violation.summary, *violation.lines],
            method=resolve_output_method(modified, "auto"),
            query=rows,
            expected=expected,
            actual=actual,
            tolerance=tolerance,
        )
    return False
