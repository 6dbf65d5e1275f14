"""The scale cases: their margins, and the sizes that they request of a slow implementation."""

from types import SimpleNamespace
from typing import get_args

import numpy as np
import pytest

import boostref
from boostcheck.assertions.outputs import compute_outputs
from boostcheck.assertions.scale import sizes
from boostcheck.assertions.scale.problems import Variant, make_small_problem
from boostcheck.checks.general.test_scale import DATA_VARIANTS, DIMENSIONS
from boostcheck.errors import Unsupported
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError
from tests.support.cases import assert_case_fails, run_case_by_id
from tests.support.patched_reference import make_implementation

TIMEOUT = 20.0
SIZE_SEQUENCES = [
    (case_sizes, dimension.exponent)
    for dimension in DIMENSIONS
    for case_sizes, _ in dimension.cases.values()
]


@pytest.mark.parametrize("variant", get_args(Variant.__value__))
def test_small_problem_has_no_near_tie(variant):
    implementation, rng = make_implementation(()), np.random.RandomState(0)
    for algorithm in DATA_VARIANTS[variant]:
        estimator = Estimator(implementation, algorithm)
        problem = make_small_problem(estimator, variant).with_preferred_params(max_one_hot=3)
        expected = compute_outputs(problem.fit_estimator(estimator), problem.X)
        weights = problem.required_params.get("sample_weight", np.ones(len(problem.y)))
        for _ in range(8):
            noisy_weights = weights * rng.uniform(1 - 1e-4, 1 + 1e-4, len(weights))
            model = problem.with_required_params(sample_weight=noisy_weights).fit_estimator(
                estimator
            )
            actual = compute_outputs(model, problem.X)
            np.testing.assert_allclose(actual, expected, atol=5e-3, err_msg=algorithm)


def simulate_sizes(monkeypatch, case_sizes, exponent, compute_seconds, max_correct_size=np.inf):
    """Return the duration of each requested size on a simulated clock, and whether all ran."""
    durations = []

    def verify_size(size):
        durations.append(compute_seconds(size))
        if size > max_correct_size:
            raise MismatchError(f"size {size}")

    monkeypatch.setattr(sizes, "monotonic", lambda: sum(durations))
    try:
        sizes.verify_sizes(verify_size, case_sizes, exponent, TIMEOUT)
    except Unsupported:
        return durations, False
    return durations, True


@pytest.mark.parametrize("first_seconds", [0.001, 0.05, 1, 8])
def test_slow_implementation_gets_no_timeout(monkeypatch, first_seconds):
    for case_sizes, exponent in SIZE_SEQUENCES:

        def compute_seconds(size, first_size=case_sizes[0], exponent=exponent):
            return first_seconds * (size / first_size) ** exponent

        durations, _ = simulate_sizes(monkeypatch, case_sizes, exponent, compute_seconds)
        assert max(durations) <= TIMEOUT / 2


def test_first_size_is_small_since_nothing_predicts_its_duration():
    assert max(case_sizes[0] for case_sizes, _ in SIZE_SEQUENCES) <= 500


def test_ordinary_implementation_reaches_every_size(monkeypatch):
    for case_sizes, exponent in SIZE_SEQUENCES:

        def compute_seconds(size, last_size=case_sizes[-1]):
            return 0.5 + 3 * size / last_size

        assert simulate_sizes(monkeypatch, case_sizes, exponent, compute_seconds)[1]


def test_failure_is_reported_at_a_listed_size(monkeypatch):
    with pytest.raises(MismatchError, match=r"size 1000$"):
        simulate_sizes(monkeypatch, (10, 1000), 2, lambda size: 0.5, max_correct_size=10)


@pytest.mark.parametrize("dimension", ["data.weights/scale-rows", "tree.prediction/scale-batch"])
def test_reused_result_is_not_timed(monkeypatch, dimension):
    durations = []

    def decision_tree(X, y, *, max_depth):
        durations.append(3 * (len(y) / 322) ** 2)
        model = boostref.decision_tree(X, y, max_depth=max_depth)

        def predict(rows):
            durations.append(3 * (len(rows) / 500) ** 2)
            return model.predict(rows)

        return predict

    monkeypatch.setattr(sizes, "monotonic", lambda: sum(durations))
    implementation = Implementation.from_adapter(SimpleNamespace(decision_tree=decision_tree))
    case_id = f"{dimension}-4096"
    result = run_case_by_id(implementation, "decision_tree", case_id)
    assert "could exceed the timeout" in result.message
    assert max(durations) <= TIMEOUT / 2


THREAD_CASE = "boosting.seed/scale-threads-4096"


def test_rows_lost_between_threads_are_detected():
    def gradient_boosting(X, y, *, n_jobs, **params):
        row_count = len(y) // n_jobs * n_jobs
        return boostref.gradient_boosting(X[:row_count], y[:row_count], **params)

    adapter = SimpleNamespace(gradient_boosting=gradient_boosting)
    implementation = Implementation.from_adapter(adapter)
    assert_case_fails(implementation, "gradient_boosting", THREAD_CASE, "n_jobs=3")


def test_variadic_adapter_is_not_sent_opt_in_parameter():
    def gradient_boosting(X, y, **params):
        return boostref.gradient_boosting(X, y, **params)  # This rejects n_jobs.

    adapter = SimpleNamespace(gradient_boosting=gradient_boosting)
    result = run_case_by_id(Implementation.from_adapter(adapter), "gradient_boosting", THREAD_CASE)
    assert result.missing_capability == "opt-in n_jobs"
