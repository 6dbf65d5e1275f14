"""Run one case, and convert the exception that ends it, if any, into a verdict."""

import contextlib
import time
import traceback

from boostcheck.contract.cases import Case
from boostcheck.errors import InputRejectedError, Unsupported, WorkerCrashError, WorkerTimeoutError
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import FailureDetails, MismatchError
from boostcheck.probing.undeclared_parameters import probe_undeclared_parameters
from boostcheck.runner.collection import CollectedCase
from boostcheck.runner.replay import replay_failure
from boostcheck.runner.results import CaseResult, Verdict

TRACEBACK_FRAME_COUNT = 3
MIN_RELEASE_COUNT = 10
"""Most cases fit one model, and a request to release it would cost as much as a prediction."""


def run_case(
    case: CollectedCase, estimator: Estimator, saved_failure: FailureDetails | None = None
) -> CaseResult:
    """Run `case` on the algorithm of `estimator`, and return the result instead of raising.

    An exploratory case generates its input, so it first replays the input of `saved_failure`.
    """
    check, implementation = case.checks[estimator.algorithm], estimator.implementation
    start_time = time.monotonic()
    fatal_export_count = len(implementation.fatal_export_functions)
    try:
        estimator.skip_if_unsupported()
        probe_undeclared_parameters(implementation, estimator.algorithm)
        if saved_failure and check.case.explore:
            replay_failure(saved_failure, implementation)
        check.function(estimator=estimator, **check.arguments)
    except Exception as error:
        result = classify_outcome(check.case, estimator, error)
    else:
        result = classify_outcome(check.case, estimator, None)
    if len(implementation.fatal_export_functions) > fatal_export_count:
        # The case lost its models with the worker. The second run does not call export_trees.
        return run_case(case, Estimator(implementation, estimator.algorithm), saved_failure)
    result.adapter_error = next(iter(implementation.export_errors.values()), "")
    implementation.export_errors.clear()
    if len(implementation.client.models) >= MIN_RELEASE_COUNT:
        implementation.release_models()
    result.seconds = round(time.monotonic() - start_time, 4)
    return result


def classify_outcome(case: Case, estimator: Estimator, error: BaseException | None) -> CaseResult:
    """Return the result of a check that raised `error`, or that returned if `error` is None."""
    result = CaseResult(
        case.id, estimator.algorithm, list(case.clauses), Verdict.PASS, "", case.description
    )
    result.is_smoke_test = case.is_smoke_test
    while isinstance(error, BaseExceptionGroup):  # Hypothesis found more than one failure.
        error = error.exceptions[0]
    if error is None:
        result.is_evidence = estimator.has_evidence
        return result
    result.verdict, result.message = _classify_error(case, error)
    result.error_type = type(error)
    if isinstance(error, Unsupported):
        result.missing_capability = error.missing_capability
    if result.verdict.is_failure:
        result.details = _build_failure_details(estimator, error, result.message)
    return result


def _classify_error(case: Case, error: BaseException) -> tuple[Verdict, str]:
    match error:
        case Unsupported():
            return Verdict.UNSUPPORTED, str(error)
        case InputRejectedError() if case.allows_rejection:
            return Verdict.REFUSED, str(error).partition("\n")[0]
        case InputRejectedError():
            return Verdict.FAIL, f"valid input was rejected: {error}"
        case WorkerCrashError() if case.allows_rejection:
            return Verdict.CRASH, f"{error}\nto reject this input, raise ValueError"
        case WorkerCrashError():
            return Verdict.CRASH, str(error)
        case WorkerTimeoutError():
            return Verdict.TIMEOUT, str(error)
        case MismatchError():
            return Verdict.FAIL, error.details.summary
    frames = traceback.extract_tb(error.__traceback__)
    if isinstance(error, AssertionError):
        return Verdict.FAIL, str(error) or f"assertion failed: {frames[-1].line}"
    trace = "".join(traceback.format_list(frames[-TRACEBACK_FRAME_COUNT:])).rstrip()
    return Verdict.ERROR, f"the check raised {type(error).__name__}: {error}\n{trace}"


def _build_failure_details(
    estimator: Estimator, error: BaseException, message: str
) -> FailureDetails:
    if not isinstance(error, MismatchError):
        is_general = not isinstance(error, AssertionError)
        return FailureDetails(message, calls=list(estimator.calls), is_general=is_general)
    details = error.details
    if error.model is None:
        details.calls = details.calls or list(estimator.calls)
        return details
    failing_call = error.model.call
    details.calls = [*(call for call in estimator.calls if call is not failing_call), failing_call]
    if details.actual_trees is None and not details.is_general:
        with contextlib.suppress(
            Unsupported, InputRejectedError, WorkerCrashError, WorkerTimeoutError, MismatchError
        ):
            details.actual_trees = error.model.export_trees()
    return details
