"""Run the experiments on a new worker, without any risk to the run."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from boostcheck.contract import ALGORITHMS
from boostcheck.contract.algorithms import (
    BAGGED,
    BOOSTERS,
    CART,
    ENGINE,
    NODE_WISE,
    SECOND_ORDER,
    TREES,
    TREES_AND_STUMPS,
)
from boostcheck.datasets.generator import generate_problem
from boostcheck.diagnosis.experiments import (
    candidates,
    growth,
    midpoints,
    penalties,
    sampling,
    steps,
    weights,
)
from boostcheck.diagnosis.experiments.finding import Finding
from boostcheck.diagnosis.experiments.parameters import find_ignored_parameters
from boostcheck.diagnosis.experiments.state import find_retained_state
from boostcheck.errors import WorkerTimeoutError
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import Call
from boostcheck.probing.undeclared_parameters import create_probed_estimator
from boostcheck.protocol.transports import Transport

TIMEOUT_SECONDS = 30.0
"""The elapsed time after which no request is sent, for all algorithms together."""
MAX_CALL_SIZE = 20_000
"""A failed fit is repeated only if its rows, features and rounds have at most this product."""

type Experiment = Callable[[Estimator], Iterator[Finding]]

# These also take the failed calls.
FAILURE_EXPERIMENTS = [
    (find_ignored_parameters, tuple(ALGORITHMS)),
    (midpoints.check_infinite_midpoint, TREES_AND_STUMPS),
    (midpoints.check_midpoint_overflow, TREES_AND_STUMPS),
    (midpoints.check_midpoint_rounding, TREES_AND_STUMPS),
    (weights.check_weightless_child, TREES_AND_STUMPS),
]
EXPERIMENTS: list[tuple[Experiment, tuple[str, ...]]] = [
    (steps.check_squared_error_steps, BOOSTERS),
    (steps.check_binary_steps, BOOSTERS),
    (steps.check_multiclass_base_scores, BOOSTERS),
    (penalties.check_l1_gain, SECOND_ORDER),
    (growth.check_depth_with_leaf_limit, NODE_WISE),
    (growth.check_leaf_order, NODE_WISE),
    (candidates.check_thresholds, TREES_AND_STUMPS),
    (candidates.check_features, TREES_AND_STUMPS),
    (candidates.check_child_sizes, (*NODE_WISE, "adaboost")),
    (candidates.check_zero_error_split, TREES),
    (sampling.check_sampled_feature_count, (*CART, "random_forest")),
    (sampling.check_row_seed, (*BAGGED, *BOOSTERS)),
]


@dataclass
class ExperimentResults:
    """The `findings` for one algorithm, and ordinary fits that a matching mutant must not break."""

    findings: list[Finding] = field(default_factory=list)
    control_calls: list[Call] = field(default_factory=list)


class DeadlineTransport:
    """Shortens the timeouts of `transport` so that no request ends after the deadline."""

    def __init__(self, transport: Transport, seconds: float) -> None:
        self.transport = transport
        self.packs_arrays = transport.packs_arrays
        self.deadline = time.monotonic() + seconds

    def exchange_line(self, line: bytes, timeout: float) -> bytes:
        if (remaining_seconds := self.deadline - time.monotonic()) <= 0:
            raise WorkerTimeoutError("the experiments reached their timeout")
        return self.transport.exchange_line(line, min(timeout, remaining_seconds))

    def stop_worker(self) -> None:
        self.transport.stop_worker()


def run_experiments(
    start_implementation: Callable[[], Implementation],
    failed_calls: Mapping[str, Sequence[Call]],
    conventions: Mapping[str, Mapping[str, Any]],
) -> dict[str, ExperimentResults]:
    """Return the results for each algorithm of `failed_calls`. Raises nothing but an interrupt."""
    results = {algorithm: ExperimentResults() for algorithm in failed_calls}
    algorithms = [name for name in failed_calls if name in ALGORITHMS and name not in ENGINE]
    if not algorithms:
        return results
    with contextlib.suppress(Exception), start_implementation() as implementation:
        client = implementation.client
        client.transport = DeadlineTransport(client.transport, TIMEOUT_SECONDS)
        for algorithm in algorithms:
            implementation.conventions[algorithm].update(conventions.get(algorithm, {}))
            calls = [call for call in failed_calls[algorithm] if _is_small_fit(call, algorithm)]
            estimator = create_probed_estimator(implementation, algorithm)
            with np.errstate(all="ignore"):
                results[algorithm] = _examine_algorithm(estimator, calls)
    return results


def _is_small_fit(call: Call, algorithm: str) -> bool:
    return (
        call.function == algorithm
        and call.arguments["X"].size * call.params.get("n_estimators", 1) <= MAX_CALL_SIZE
    )


def _examine_algorithm(estimator: Estimator, calls: Sequence[Call]) -> ExperimentResults:
    findings = _collect_findings(partial(find_retained_state, calls=calls), estimator)
    if findings and not findings[0].clauses:
        return ExperimentResults(findings)  # Every other measurement would depend on that state.
    has_retained_state = bool(findings)
    control_calls = _record_control_calls(estimator)
    experiments: list[Experiment] = [
        partial(experiment, calls=calls)
        for experiment, algorithms in FAILURE_EXPERIMENTS
        if estimator.algorithm in algorithms
    ]
    experiments += [
        experiment for experiment, algorithms in EXPERIMENTS if estimator.algorithm in algorithms
    ]
    if has_retained_state and sampling.check_row_seed in experiments:
        experiments.remove(sampling.check_row_seed)
    for experiment in experiments:
        findings += _collect_findings(experiment, estimator)
    return ExperimentResults(findings, control_calls)


def _collect_findings(experiment: Experiment, estimator: Estimator) -> list[Finding]:
    """Return what `experiment` finds before it ends, or raises Unsupported or any other error."""
    findings: list[Finding] = []
    with contextlib.suppress(Exception):
        findings.extend(experiment(estimator))
    estimator.implementation.release_models()
    return findings


def _record_control_calls(estimator: Estimator) -> list[Call]:
    calls = []
    for depth, class_count in [(1, 0), (3, 0), (1, 2), (2, 2)]:
        problem = generate_problem(97, row_count=24, class_count=class_count)
        with contextlib.suppress(Exception):
            model = problem.with_preferred_params(max_depth=depth).fit_estimator(estimator)
            model.compute_output("raw" if model.has_output("raw") else "labels", problem.X)
            calls.append(model.call)
    return calls
