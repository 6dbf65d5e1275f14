"""A library limit is named by one smoke test, and passes once the adapter declares it."""

from itertools import takewhile
from types import SimpleNamespace

import numpy as np
import pytest

import boostref
from boostcheck.diagnosis.experiments.steps import check_squared_error_steps
from boostcheck.errors import UsageError
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.estimator import Estimator
from tests.support.cases import assert_no_case_fails, assert_some_case_fails, run_cases
from tests.support.independent import make_adapter

ADABOOST, GRADIENT, NEWTON = "adaboost", "gradient_boosting", "newton_boosting"
LIMITS = [
    (ADABOOST, "min_samples_leaf", 10),
    (NEWTON, "min_samples_bin", 3),
    (NEWTON, "hessian_floor", 0.001),
]


def make_implementation(algorithm, options, fixed_values=None, fault=""):
    fit_model = getattr(make_adapter(fault, **options), algorithm)

    def fit_newton_boosting(
        X, y, *, loss, n_estimators, learning_rate, max_depth, reg_lambda, gamma, sample_weight
    ):
        params = {"n_estimators": n_estimators, "learning_rate": learning_rate, "gamma": gamma}
        params |= {"max_depth": max_depth, "reg_lambda": reg_lambda}
        return fit_model(X, y, loss=loss, sample_weight=sample_weight, **params)

    def fit_gradient_boosting(X, y, *, loss, n_estimators, learning_rate, max_depth):
        params = {"n_estimators": n_estimators, "learning_rate": learning_rate}
        return fit_model(X, y, loss=loss, max_depth=max_depth, **params)

    functions = {ADABOOST: fit_model, NEWTON: fit_newton_boosting, GRADIENT: fit_gradient_boosting}
    return Implementation.from_adapter(
        SimpleNamespace(**{algorithm: functions[algorithm]}, FIXED={algorithm: fixed_values or {}})
    )


def list_smoke_failures(implementation, algorithm):
    results = takewhile(lambda result: result.is_smoke_test, run_cases(implementation, algorithm))
    return [result for result in results if result.verdict.is_failure]


@pytest.mark.parametrize(
    ("algorithm", "name", "value"), [*LIMITS, (GRADIENT, "hessian_floor", 0.001)]
)
def test_undeclared_limit_fails_exactly_one_smoke_test(algorithm, name, value):
    [failure] = list_smoke_failures(make_implementation(algorithm, {name: value}), algorithm)
    assert failure.message.startswith(f"the model behaves as if {name} were {value},")
    assert f'FIXED = {{"{algorithm}": {{"{name}": {value}}}}}' in failure.details.lines[-1]


@pytest.mark.parametrize(("algorithm", "name", "value"), LIMITS)
def test_incorrect_declaration_fails(algorithm, name, value):
    implementation = make_implementation(algorithm, {}, {name: value})
    [failure] = list_smoke_failures(implementation, algorithm)
    assert failure.message.endswith(f"but the adapter declares {value}")


@pytest.mark.slow
@pytest.mark.parametrize(("algorithm", "name", "value"), LIMITS)
def test_declared_limit_passes_and_hides_no_fault(algorithm, name, value):
    limits = {name: value}
    assert_no_case_fails(make_implementation(algorithm, limits, limits), algorithm, "", 40)
    fault, id_prefix = ("update_halved", "adaboost.reweight")
    if algorithm == NEWTON:
        fault, id_prefix = "gain_omits_lambda", "newton.gain"
    implementation = make_implementation(algorithm, limits, limits, fault)
    assert_some_case_fails(implementation, algorithm, id_prefix)


@pytest.mark.parametrize("value", [0, 17, 2.5, "3", None, True])
def test_invalid_limit_is_rejected(value):
    with pytest.raises(UsageError, match="expected int from 1 to 16"):
        make_implementation(NEWTON, {}, {"min_samples_bin": value})


@pytest.mark.parametrize("value", [0.01, 5])
def test_undeclared_min_child_weight_is_not_reported_as_a_leaf_size(value):
    def fit_model(X, y, *, max_depth, sample_weight):
        params = {"n_estimators": 1, "learning_rate": 1, "reg_lambda": 0, "max_depth": max_depth}
        return boostref.newton_boosting(
            X, y, sample_weight=sample_weight, min_child_weight=value, **params
        )

    implementation = Implementation.from_adapter(SimpleNamespace(newton_boosting=fit_model))
    [failure] = list_smoke_failures(implementation, NEWTON)
    assert failure.message.startswith(f"the model behaves as if min_child_weight were {value},")


def test_oscillating_rounds_are_not_reported_as_ignored():
    """At learning rate 1, each doubled step after an unshrunk first tree negates its residual."""

    def fit_model(X, y, *, n_estimators, learning_rate, max_depth):
        trees, residuals = [], y
        for round_index in range(n_estimators):
            tree = boostref.decision_tree(X, residuals, task="regression", max_depth=max_depth)
            trees.append((2 * learning_rate if round_index else 1, tree))
            residuals = residuals - trees[-1][0] * tree.predict(X)
        return lambda rows: np.sum([rate * tree.predict(rows) for rate, tree in trees], axis=0)

    implementation = Implementation.from_adapter(SimpleNamespace(gradient_boosting=fit_model))
    assert list_smoke_failures(implementation, GRADIENT) == []
    findings = check_squared_error_steps(Estimator(implementation, GRADIENT))
    assert [finding.cause for finding in findings] == [
        "the learning rate is not applied to the first tree",
        "the squared-error gradient or leaf value is multiplied by 2",
    ]


@pytest.mark.parametrize(
    ("fault", "message"),
    [("one_round_too_many", "n_estimators is off"), ("one_level_too_deep", "max_depth is off")],
)
def test_off_by_one_is_attributed_to_one_parameter(fault, message):
    [failure] = list_smoke_failures(make_implementation(GRADIENT, {}, fault=fault), GRADIENT)
    assert failure.message.startswith(message)
