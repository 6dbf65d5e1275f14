"""Compare a fitted model's outputs with expected values.

`method` selects the output: "raw", "labels", "proba", "staged", or "auto" for the most informative
one that the model has. The default is "raw", or "labels" for a classifier that is not boosted,
whose raw scores the contract does not define.

`tolerance` is absolute. The default follows the implementation's probed precision. Ensembles and
learners have no such probe, and get the tolerance of float32.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boostcheck.contract import Array, tolerances
from boostcheck.contract.conventions import CONVENTIONS
from boostcheck.implementation.estimator import FittedModel
from boostcheck.implementation.failures import MismatchError
from boostcheck.implementation.model import to_matrix
from boostcheck.probing.precision import compute_score_tolerance


def assert_output(
    model: FittedModel,
    rows: ArrayLike,
    expected: ArrayLike,
    summary: str = "",
    *,
    method: str | None = None,
    tolerance: Any = None,
    **details: Any,
) -> None:
    """Assert that the output on `rows` is `expected`. `details` are passed to MismatchError."""
    method = resolve_output_method(model, method)
    actual = np.array(model.compute_output(method, rows))
    expected = np.array(expected, dtype=np.float64)
    if tolerance is None:
        tolerance = _compute_default_tolerance(model, expected)
    if not tolerances.is_close(actual, expected, tolerance):
        raise MismatchError(
            summary or f"{model.get_method_name(method)} returns incorrect values",
            model=model,
            method=method,
            query=to_matrix(rows),
            expected=expected,
            actual=actual,
            tolerance=tolerance,
            **details,
        )


def assert_output_in(
    model: FittedModel,
    rows: ArrayLike,
    candidates: Mapping[str, ArrayLike],
    summary: str,
    *,
    lines: Sequence[str] = (),
) -> None:
    """Assert that the raw scores on `rows` equal one of the named `candidates`.

    A failure lists every candidate, and reports the first as the expected value.
    """
    actual = model.predict_raw(rows)
    arrays = {name: np.array(values, dtype=np.float64) for name, values in candidates.items()}
    if not any(
        tolerances.is_close(actual, expected, _compute_default_tolerance(model, expected))
        for expected in arrays.values()
    ):
        candidate_lines = [f"{name}: {values.round(6).tolist()}" for name, values in arrays.items()]
        raise MismatchError(
            summary,
            model=model,
            lines=[*lines, *candidate_lines],
            query=to_matrix(rows),
            expected=next(iter(arrays.values())),
            actual=actual,
        )


def compute_outputs(model: FittedModel, rows: Array) -> Array:
    """Return the output on `rows` that `method="auto"` compares."""
    return np.asarray(model.compute_output(resolve_output_method(model, "auto"), rows))


def resolve_output_method(model: FittedModel, method: str | None) -> str:
    """Replace "auto" or None by the name of an output."""
    if method == "auto":
        return next((name for name in ("raw", "proba") if model.has_output(name)), "labels")
    if method is None:
        return "labels" if model.is_classifier and not model.is_boosted_classifier else "raw"
    return method


def compute_float32_tolerance(*values: Any) -> float:
    """Return the absolute error allowed in a float32 result as large as `values`."""
    return tolerances.compute_absolute_tolerance("float32", *values)


def _compute_default_tolerance(model: FittedModel, expected: Array) -> float:
    if model.estimator.algorithm in CONVENTIONS["precision"].algorithms:
        return compute_score_tolerance(model, expected)
    return compute_float32_tolerance(expected, 1.0)
