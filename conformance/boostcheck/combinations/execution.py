"""Run one combination on an implementation, and reduce a failure."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from weakref import WeakKeyDictionary

from boostcheck.combinations import closed_forms
from boostcheck.combinations.adaptation import adapt_combination, skip_if_redundant
from boostcheck.combinations.bagged import verify_bagged_model
from boostcheck.combinations.divergence import skip_if_newton_step_overflows
from boostcheck.combinations.ensemble_problems import build_ensemble_problem
from boostcheck.combinations.factors import STACKED
from boostcheck.combinations.outputs import assert_outputs_agree
from boostcheck.combinations.problems import build_replay_problem
from boostcheck.combinations.reduction import FailureReducer
from boostcheck.combinations.space import (
    ArrayRow,
    Combination,
    list_enabled_values,
    make_combination,
)
from boostcheck.contract import FUNCTIONS
from boostcheck.contract.algorithms import BAGGED, REPLAYABLE
from boostcheck.datasets.problems import TrainingProblem
from boostcheck.errors import InputRejectedError, Unsupported, WorkerCrashError
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.implementation.failures import MismatchError
from boostcheck.referee import verify_model

MODEL_VERIFIERS: dict[str, Callable[[FittedModel], object]] = {
    **dict.fromkeys(REPLAYABLE, verify_model),
    **dict.fromkeys(BAGGED, verify_bagged_model),
    **dict.fromkeys(STACKED, closed_forms.verify_stacked_model),
    "voting": closed_forms.verify_voting_model,
}

MAX_REDUCTION_COUNT = 4
"""For each algorithm. A report shows one failure of each clause, so no second one is reduced."""

_REDUCED_SIGNATURES: WeakKeyDictionary[Implementation, dict[str, list[object]]] = (
    WeakKeyDictionary()
)


def verify_row(estimator: Estimator, row: ArrayRow) -> None:
    skip_if_redundant(estimator, row)
    estimator.reuses_results = True
    verify_combination(estimator, row.combination, row.seed)


def verify_combination(estimator: Estimator, combination: Combination, seed: int) -> None:
    """Verify the part of `combination` that the adapter supports."""
    combination = adapt_combination(estimator, combination)
    try:
        _verify_and_reduce(estimator, combination, seed)
    except Unsupported:
        # An adapter may also raise NotImplementedError for a value that it does not declare.
        if not (excluded := _find_unimplemented_values(estimator, combination)):
            raise
        _verify_and_reduce(estimator, adapt_combination(estimator, combination, excluded), seed)


def build_problem(estimator: Estimator, combination: Combination, seed: int) -> TrainingProblem:
    build = build_replay_problem if estimator.algorithm in REPLAYABLE else build_ensemble_problem
    return build(estimator, combination, seed)


def verify_problem(estimator: Estimator, problem: TrainingProblem) -> None:
    """Fit `problem`, and verify every output of the model."""
    if FUNCTIONS[estimator.algorithm].is_component:
        closed_forms.verify_importances(estimator, problem)
        return
    model = problem.fit_estimator(estimator)
    if estimator.algorithm in REPLAYABLE:
        skip_if_newton_step_overflows(model)
        assert_outputs_agree(model)
    MODEL_VERIFIERS.get(estimator.algorithm, closed_forms.verify_learner_model)(model)


def _verify_and_reduce(estimator: Estimator, combination: Combination, seed: int) -> None:
    problem = build_problem(estimator, combination, seed)
    verify = partial(verify_problem, estimator)
    try:
        verify(problem)
    except (MismatchError, InputRejectedError, WorkerCrashError) as error:
        if estimator.is_failure_expected:
            raise
        signatures = _REDUCED_SIGNATURES.setdefault(estimator.implementation, defaultdict(list))[
            estimator.algorithm
        ]
        if get_failure_signature(error) in signatures or len(signatures) >= MAX_REDUCTION_COUNT:
            raise
        reduced_error = FailureReducer(estimator, verify, problem, error).reduce_failure()
        signatures.append(get_failure_signature(reduced_error))
        raise reduced_error from None


def get_failure_signature(error: Exception) -> tuple[type, str | None]:
    return type(error), error.details.clause if isinstance(error, MismatchError) else None


def _find_unimplemented_values(estimator: Estimator, combination: Combination) -> list[str]:
    """Return the values of `combination` for which a fit is unsupported even without the others."""
    if estimator.algorithm not in REPLAYABLE or any(call.outputs for call in estimator.calls):
        return []  # If the fit succeeded, it is the referee that cannot decide.
    names = []
    for name in list_enabled_values(estimator.algorithm, combination):
        single = adapt_combination(estimator, make_combination(estimator.algorithm, [name]))
        try:
            build_problem(estimator, single, 0).fit_estimator(estimator)
        except Unsupported:
            names.append(name)
        except InputRejectedError:
            continue
    return names
