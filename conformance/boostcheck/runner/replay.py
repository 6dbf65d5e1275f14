"""Replay the recorded calls of a failure on an implementation."""

from typing import Any

from boostcheck.contract import FUNCTIONS
from boostcheck.contract.algorithms import ENGINE
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.failures import Call, FailureDetails, MismatchError
from boostcheck.probing.undeclared_parameters import create_probed_estimator
from boostcheck.protocol.worker import encode_value


def replay_call(call: Call, implementation: Implementation) -> list[Any]:
    """Return the outputs of `implementation` as plain data, in the order of `call.outputs`."""
    estimator = create_probed_estimator(implementation, call.function)
    if FUNCTIONS[call.function].is_component:
        return [estimator.call_component(**call.arguments, **call.params)]
    create_model = estimator.import_model if call.function in ENGINE else estimator.fit
    model = create_model(**call.arguments, **call.params)
    return [model.call_method(output.method, output.rows) for output in call.outputs]


def replay_failure(details: FailureDetails, implementation: Implementation) -> None:
    """Raise the failure again if every call still returns exactly its recorded outputs."""
    for call in details.calls:
        recorded_outputs = [output.value for output in call.outputs]
        if encode_value(replay_call(call, implementation)) != encode_value(recorded_outputs):
            return
    if any(call.outputs for call in details.calls):
        error = MismatchError(details.summary)
        error.details = details
        raise error
