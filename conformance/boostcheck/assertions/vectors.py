"""Compare an implementation's output on a vector with those that its conventions permit."""

from collections.abc import Sequence

from boostcheck.contract.conventions import CONVENTIONS
from boostcheck.errors import InputRejectedError, Unsupported
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.conventions import detect_candidate_options, probe_convention
from boostcheck.vectors.explanation import explain_mismatch, make_mismatch_error
from boostcheck.vectors.loading import ExpectedOutput, Vector
from boostcheck.vectors.run import VectorRun


def assert_vector(estimator: Estimator, vector: Vector) -> None:
    """Assert that the output for `vector` is correct under the estimator's conventions."""
    try:
        run = VectorRun(estimator, vector)
        run.compute_output()
    except InputRejectedError as error:
        rejections = [output for output in vector.variants[0].outputs if output.is_rejected]
        if rejections and not any(_is_output_permitted(estimator, output) for output in rejections):
            raise MismatchError(
                f"the input is rejected, although the probed conventions require an output: {error}"
            ) from None
        raise
    for name in vector.probes:
        detect_candidate_options(estimator, name)  # Records the convention in the report.
    matching = [output for output in run.expected_outputs if run.is_output_close(output)]
    if any(_is_output_permitted(estimator, output) for output in matching):
        return
    permitted = [
        output for output in run.expected_outputs if _is_output_permitted(estimator, output)
    ]
    for output in permitted:
        if output.undetermined_reason and not any(
            probe_convention(estimator, convention).failed for convention in output.conventions
        ):
            raise Unsupported(
                "no unique expected output under this implementation's conventions: "
                f"{output.undetermined_reason}"
            )
    expected = [output for output in permitted if output.raw]
    if not expected:
        raise Unsupported(
            "the vector has no expected scores: the detected conventions reject its input"
        )
    if matching:
        raise _make_inconsistent_convention_error(run, matching, expected)
    raise explain_mismatch(run, expected)


def _is_output_permitted(estimator: Estimator, output: ExpectedOutput) -> bool:
    return not _list_violated_conventions(estimator, output)


def _list_violated_conventions(estimator: Estimator, output: ExpectedOutput) -> list[str]:
    return [
        name
        for name, options in output.conventions.items()
        if CONVENTIONS[name].enforced
        and set(options).isdisjoint(detect_candidate_options(estimator, name))
    ]


def _make_inconsistent_convention_error(
    run: VectorRun, matching: list[ExpectedOutput], expected: list[ExpectedOutput]
) -> MismatchError:
    """Return the error for an output that is correct only under other conventions."""
    estimator = run.estimator
    nearest = min(matching, key=lambda output: len(_list_violated_conventions(estimator, output)))
    lines = [
        _format_violation(estimator, name, nearest.when[name])
        for name in _list_violated_conventions(estimator, nearest)
    ]
    details = explain_mismatch(run, expected).details
    return make_mismatch_error(run, expected[0], None, details.summary, [*details.lines, *lines])


def _format_violation(estimator: Estimator, name: str, required_options: Sequence[str]) -> str:
    requirement = f"this output needs {name} = {' or '.join(required_options)}"
    allowed = CONVENTIONS[name].get_options(estimator.algorithm)
    if set(required_options).isdisjoint(allowed):
        return f"{requirement}, but the options for {estimator.algorithm} are {', '.join(allowed)}"
    source = "the adapter declares" if estimator.get_declared_option(name) else "the probe detected"
    actual_options = " or ".join(detect_candidate_options(estimator, name))
    return f"inconsistent convention: {requirement}, but {source} {actual_options}"
