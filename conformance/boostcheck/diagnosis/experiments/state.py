"""Rerun failed fits in fresh workers, to find state that one fit leaves for the next."""

import contextlib
from collections.abc import Iterator, Sequence

import numpy as np

from boostcheck.contract import Array
from boostcheck.contract.algorithms import REPLAYABLE
from boostcheck.datasets.generator import generate_problem
from boostcheck.diagnosis.experiments.finding import Finding
from boostcheck.errors import InputRejectedError, Unsupported
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.implementation.failures import Call, MethodOutput, MismatchError

MAX_REPLAYED_CALLS = 12
# Two workers that choose randomly between two models agree on all refits with probability 2^-8.
REFIT_COUNT = 8
SAMPLING_PARAMETERS = {
    *("subsample", "other_rate", "max_features"),
    *("colsample_bytree", "colsample_bylevel", "colsample_bynode"),
    *("mode", "categorical", "random_strength", "bagging_temperature"),
}


def find_retained_state(estimator: Estimator, calls: Sequence[Call]) -> Iterator[Finding]:
    """State makes outputs depend on the earlier fits. Unlike randomness, it is reproducible."""
    estimator.implementation.client.close()  # The next request starts a new worker.
    changed_calls = []
    for call in calls[:MAX_REPLAYED_CALLS]:
        with contextlib.suppress(Unsupported, InputRejectedError, MismatchError):
            if _must_be_repeatable(estimator, call) and _has_changed(estimator, call):
                changed_calls.append(call)
    # In a sampled fit, the state may be only a random generator. That explains no other failure.
    unsampled_calls = [call for call in changed_calls if not _is_sampled(call)]
    changed_calls = unsampled_calls or changed_calls
    if not changed_calls:
        return
    observations = []
    for starts_with_other_fit in (False, True):
        first, second = (
            _observe_refits(estimator, changed_calls[0], starts_with_other_fit) for _ in range(2)
        )
        if not all(map(_is_close, first, second)):
            return
        observations += first
    if not all(_is_close(output, observations[0]) for output in observations):
        yield Finding(
            "state is kept between fits",
            "in fresh workers, this fit's outputs depend reproducibly on the other fits",
            () if unsampled_calls else ("bagging.seed", "boosting.seed"),
            calls=tuple(changed_calls),
        )


def _must_be_repeatable(estimator: Estimator, call: Call) -> bool:
    """Without random_state, fits may share one random stream."""
    return estimator.supports_value("random_state", 1) or not _is_sampled(call)


def _is_sampled(call: Call) -> bool:
    return call.function not in REPLAYABLE or not SAMPLING_PARAMETERS.isdisjoint(
        call.list_enabled_parameters()
    )


def _list_predictions(call: Call) -> list[MethodOutput]:
    return [output for output in call.outputs if output.method in ("raw", "proba", "labels")]


def _has_changed(estimator: Estimator, call: Call) -> bool:
    recorded = [np.array(output.value, dtype=np.float64) for output in _list_predictions(call)]
    actual = _predict_recorded_rows(estimator.fit(**call.arguments, **call.params), call)
    return not all(map(_is_close, actual, recorded))


def _predict_recorded_rows(model: FittedModel, call: Call) -> list[Array]:
    return [
        np.array(model.call_method(output.method, output.rows), dtype=np.float64)
        for output in _list_predictions(call)
    ]


def _observe_refits(estimator: Estimator, call: Call, starts_with_other_fit: bool) -> list[Array]:
    """Alternate `call` with another fit in a fresh worker, and predict before and after that."""
    estimator.implementation.client.close()
    feature_count = call.arguments["X"].shape[1]
    other_problem = generate_problem(96, supported_by=estimator, feature_count=feature_count)
    if starts_with_other_fit:
        other_problem.fit_estimator(estimator)
    outputs = []
    for _ in range(REFIT_COUNT):
        model = estimator.fit(**call.arguments, **call.params)
        outputs.append(np.concatenate(_predict_recorded_rows(model, call), axis=None))
        other_problem.fit_estimator(estimator)
        outputs.append(np.concatenate(_predict_recorded_rows(model, call), axis=None))
    return outputs


def _is_close(first: Array, second: Array) -> bool:
    return first.shape == second.shape and np.allclose(first, second, 1e-5, 1e-9, equal_nan=True)
