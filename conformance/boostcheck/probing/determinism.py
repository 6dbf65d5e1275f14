"""Detect an adapter that has no `random_state`, and whose library seeds itself.

scikit-learn does so by default, and breaks ties between features randomly. Each such model is
correct, but two fits may differ, so a shorter fit is not a prefix of a longer one.
"""

import numpy as np

from boostcheck.contract import Array, get_parameters, tolerances
from boostcheck.errors import InputRejectedError, Unsupported
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.probing.cache import run_probe_once

# Random choices among two or more tied splits are all equal with a probability below 1e-6.
REFIT_COUNT = 20
UNSUPPORTED_REASON = (
    "repeated fits give different models; accept random_state, or fix the library's seed"
)


def skip_if_ties_are_random(model: FittedModel, rows: Array) -> None:
    """End the case as unsupported if random tie-breaking can change the outputs on `rows`."""
    if (
        _is_unseeded(model)
        and run_probe_once(model.estimator, "random ties", _has_random_tie_breaking)
        and _is_nondeterministic(model, rows)
    ):
        model.estimator.raise_unsupported_error(UNSUPPORTED_REASON)


def skip_if_sampling_is_unseeded(model: FittedModel) -> None:
    """End the case as unsupported if this fit samples rows and the adapter has no random_state."""
    if _is_unseeded(model) and _is_nondeterministic(model, model.X, refit_count=1):
        model.estimator.raise_unsupported_error(UNSUPPORTED_REASON, "random_state")


def _is_unseeded(model: FittedModel) -> bool:
    return not model.estimator.supports_value("random_state", 1)


def _has_random_tie_breaking(estimator: Estimator) -> bool:
    """Fit duplicate columns: outputs must be stable on the training rows, and vary on others."""
    x = np.repeat([0.0, 1.0], 8)
    y = 2 * x - 1 if estimator.traits.has_signed_labels else x
    params = {
        name: estimator.get_nearest_value(name, parameter.disabled_value)
        for name, parameter in get_parameters(estimator.algorithm).items()
    }
    try:
        tied_model = estimator.fit(np.column_stack([x, x]), y, **params)
        return _is_nondeterministic(tied_model, np.eye(2)) and not _is_nondeterministic(
            tied_model, tied_model.X
        )
    except (InputRejectedError, Unsupported):
        return False


def _is_nondeterministic(
    fitted_model: FittedModel, rows: Array, refit_count: int = REFIT_COUNT
) -> bool:
    estimator = _copy_estimator(fitted_model.estimator)
    method = "raw" if fitted_model.has_output("raw") else "labels"

    def predict_with_refitted_model() -> Array:
        model = estimator.fit(fitted_model.X, fitted_model.y, **fitted_model.params)
        return np.asarray(model.compute_output(method, rows))

    first_output = predict_with_refitted_model()
    tolerance = tolerances.compute_absolute_tolerance("float32", fitted_model.y, first_output)
    return not all(
        tolerances.is_close(predict_with_refitted_model(), first_output, tolerance)
        for _ in range(refit_count)
    )


def _copy_estimator(estimator: Estimator) -> Estimator:
    """Return a copy with its own call history, whose fits stay out of the failure details."""
    return Estimator(estimator.implementation, estimator.algorithm)
