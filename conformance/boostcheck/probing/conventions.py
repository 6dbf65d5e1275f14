"""Detect which options of a convention an implementation may use.

A probe is a vector whose expected outputs differ between the options. It is evaluated with every
other convention unconstrained, so no probe depends on another's result. A bug is mistaken for an
option only if it gives exactly that option's output on every probe.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from boostcheck.contract.algorithms import FOREST
from boostcheck.contract.conventions import CONVENTIONS, Convention
from boostcheck.errors import InputRejectedError, Unsupported, WorkerCrashError
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.forest_impurity import probe_forest_impurity
from boostcheck.probing.probe_functions import PROBE_FUNCTIONS
from boostcheck.probing.undeclared_parameters import create_sibling_estimator
from boostcheck.vectors.loading import Vector, load_vectors
from boostcheck.vectors.run import VectorRun


@dataclass(frozen=True)
class ProbeResult:
    """The options not ruled out. A probe that `failed` matches none, and so excludes none."""

    options: tuple[str, ...]
    failed: bool = False


_PROBE_RESULTS: WeakKeyDictionary[Implementation, dict[tuple[str, str], ProbeResult]] = (
    WeakKeyDictionary()
)


def detect_convention(estimator: Estimator, name: str) -> str:
    """Return the declared option of a convention, or else probe for it, once.

    Raises Unsupported if the probes leave several options.
    """
    detected_options = estimator.implementation.conventions[estimator.algorithm]
    if name not in detected_options:
        options = detect_candidate_options(estimator, name)
        if len(options) != 1:
            raise Unsupported(f"the probes do not determine the option of the convention {name}")
        detected_options[name] = options[0]
    return str(detected_options[name])


def detect_candidate_options(estimator: Estimator, name: str) -> tuple[str, ...]:
    """Return every option that is not ruled out. A check should accept any of them."""
    return probe_convention(estimator, name).options


def detect_all_conventions(estimator: Estimator) -> dict[str, tuple[str, ...]]:
    """Probe every convention that applies to the estimator's algorithm."""
    return {
        name: detect_candidate_options(estimator, name)
        for name, convention in CONVENTIONS.items()
        if estimator.algorithm in convention.algorithms
    }


def probe_convention(estimator: Estimator, name: str) -> ProbeResult:
    """Probe once for each algorithm, and record a unique option in the run's profile."""
    if (declared_option := estimator.get_declared_option(name)) is not None:
        return ProbeResult((declared_option,))
    implementation, algorithm = estimator.implementation, estimator.algorithm
    results = _PROBE_RESULTS.setdefault(implementation, {})
    if (algorithm, name) not in results:
        # A separate estimator keeps the probes' calls out of the current case's failure details.
        result = _run_probes(Estimator(implementation, algorithm), CONVENTIONS[name])
        results[algorithm, name] = result
        if len(result.options) == 1 and not result.failed:
            implementation.conventions[algorithm][name] = result.options[0]
    return results[algorithm, name]


def _run_probes(estimator: Estimator, convention: Convention) -> ProbeResult:
    all_options = convention.get_options(estimator.algorithm)
    primary_options = tuple(
        name for name in all_options if not convention.options[name].is_fallback
    )
    try:
        if convention.name == "precision" and estimator.algorithm not in convention.algorithms:
            return ProbeResult((_infer_precision(estimator, convention.algorithms),))
        if convention.name == "impurity" and estimator.algorithm in FOREST:
            return ProbeResult((probe_forest_impurity(estimator),))
        if convention.name in PROBE_FUNCTIONS:
            return ProbeResult((PROBE_FUNCTIONS[convention.name](estimator),))
        matching_options, all_probes_ran = set(all_options), True
        for vector in load_vectors():
            if convention.name in vector.probes and estimator.algorithm in vector.algorithms:
                try:
                    matching_options &= _find_matching_options(estimator, vector, convention)
                except Unsupported:
                    all_probes_ran = False
    except Unsupported:
        return ProbeResult(primary_options)
    except (MismatchError, InputRejectedError, WorkerCrashError):
        return ProbeResult(primary_options, failed=True)  # The probe's own case reports it.
    if options := tuple(name for name in primary_options if name in matching_options):
        bins = estimator.capabilities.fixed_bins
        if convention.name == "threshold" and bins and (bins.merges_close or bins.merges_rare):
            # These bin thresholds ignore adjacent values, so any other match is a coincidence.
            return ProbeResult((*options, "bin_edge"))
        return ProbeResult(options)
    if matching_options and all_probes_ran:
        return ProbeResult(tuple(name for name in all_options if name in matching_options))
    return ProbeResult(primary_options, failed=True)


def _find_matching_options(
    estimator: Estimator, vector: Vector, convention: Convention
) -> set[str]:
    is_lambda_changed = False
    try:
        run = VectorRun(estimator, vector)
        # With a different reg_lambda, a log-loss probe may not distinguish a fallback option.
        is_lambda_changed = (
            "reg_lambda" in run.variant.changes and vector.params.get("loss") == "log_loss"
        )
        matching_outputs = [
            output for output in run.expected_outputs if run.is_output_close(output)
        ]
        undetermined = [output for output in run.expected_outputs if output.undetermined_reason]
        if undetermined and not matching_outputs:
            raise Unsupported(undetermined[0].undetermined_reason)
    except InputRejectedError:
        matching_outputs = [output for output in vector.variants[0].outputs if output.is_rejected]
    matching_options = {
        name
        for output in matching_outputs
        for name in output.when.get(convention.name, convention.options)
    }
    return {
        name
        for name in matching_options
        if not (is_lambda_changed and convention.options[name].is_fallback)
    }


def _infer_precision(estimator: Estimator, probed_algorithms: tuple[str, ...]) -> str:
    """A component function or an ensemble has the lowest precision of `probed_algorithms`."""
    has_float32 = any(
        detect_convention(create_sibling_estimator(estimator, algorithm), "precision") == "float32"
        for algorithm in probed_algorithms
        if algorithm in estimator.implementation.capabilities
    )
    return "float32" if has_float32 else "float64"
