"""Show by experiment that a parameter changes the reference's model, but not another."""

import contextlib
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from boostcheck.adapters import reference
from boostcheck.contract import Array, get_parameters
from boostcheck.datasets.generator import generate_problem, make_rng
from boostcheck.errors import InputRejectedError, Unsupported
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import Call, MismatchError

ROW_COUNT = 64
# The values include extreme ones, so that a parameter with another scale still has an effect.
PROBE_VALUES: dict[str, tuple[Any, ...]] = {
    "n_estimators": (1, 2, 5),
    "learning_rate": (1.0, 0.5, 0.125),
    "max_depth": (3, 2, 1),
    "max_leaf_nodes": (6, 3, 2),
    "max_features": (3, 1),
    "max_bins": (255, 4, 2),
    "min_samples_leaf": (1, 12, 40),
    "min_child_weight": (0.0, 4.0, 12.0, 1000.0),
    "reg_lambda": (1.0, 50.0, 0.0),
    "reg_alpha": (0.0, 2.0, 1000.0),
    "gamma": (0.0, 2.0, 1e6),
    "max_delta_step": (0.0, 0.5, 0.015625),
    "subsample": (1.0, 0.5, 0.25),
    "colsample_bytree": (1.0, 0.34),
    "colsample_bylevel": (1.0, 0.34),
    "colsample_bynode": (1.0, 0.34),
    "init": ("best_constant", "zero"),
    "mode": ("plain", "ordered", "prefix"),
    "bootstrap": (False, True),
    "sample_weight": (None, 2.0 ** make_rng(0).randint(-2, 5, ROW_COUNT)),
}


def is_parameter_ignored(
    estimator: Estimator,
    name: str,
    is_classification: bool,
    experiments: Sequence[tuple[Call, Sequence[Any]]] = (),
) -> bool:
    """Return whether no value of `name` changes an output, in fits where it must.

    Each experiment is a fit and the values to try in it. Two generated problems are added.
    At least two must show a difference in the reference, on a model that is not constant.
    """
    estimator = Estimator(estimator.implementation, estimator.algorithm)
    control = Estimator(_start_reference(), estimator.algorithm)
    if probe_values := PROBE_VALUES.get(name, experiments[0][1] if experiments else ()):
        calls = _list_generated_calls(estimator, is_classification)
        experiments = [*experiments, *((call, probe_values) for call in calls)]
    conclusive_experiments = []
    for call, values in experiments:
        outputs = _compute_outputs(estimator, call, name, values)
        if any(not np.array_equal(output, outputs[min(outputs)]) for output in outputs.values()):
            return False
        if len(outputs) > 1 and np.ptp(outputs[min(outputs)], axis=0).any():
            conclusive_experiments.append((call, [values[index] for index in outputs]))
    confirmation_count = 0
    for call, values in conclusive_experiments:
        expected = list(_compute_outputs(control, call, name, values).values())
        confirmation_count += any(not np.allclose(output, expected[0]) for output in expected)
    control.implementation.release_models()
    return confirmation_count >= 2


@cache
def _start_reference() -> Implementation:
    return Implementation.from_adapter(reference)


def _list_generated_calls(estimator: Estimator, is_classification: bool) -> list[Call]:
    calls = []
    for seed in (90, 91):
        problem = generate_problem(seed, row_count=ROW_COUNT, class_count=2 * is_classification)
        with contextlib.suppress(Unsupported, InputRejectedError):
            model = problem.fit_estimator(estimator)
            calls.append(Call(estimator.algorithm, {"X": model.X, "y": model.y}, model.params))
    return calls


def _compute_outputs(
    estimator: Estimator, call: Call, name: str, values: Sequence[Any]
) -> dict[int, Array]:
    """Return the outputs on the training rows, by the index of each value that can be fitted."""
    outputs = {}
    for index, value in enumerate(values if name in get_parameters(call.function) else ()):
        with contextlib.suppress(Unsupported, InputRejectedError, MismatchError):
            model = estimator.fit(**call.arguments, **call.params | {name: value})
            methods = [method for method in ("raw", "proba") if model.has_output(method)]
            if methods:  # Equal labels do not show that two models are equal.
                outputs[index] = model.compute_output(methods[0], model.X)
    return outputs
