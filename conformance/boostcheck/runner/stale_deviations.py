"""Detect deviation patterns that match no case, or whose cases no longer fail."""

from collections.abc import Iterator, Sequence

from boostcheck.contract.cases import Case
from boostcheck.runner.results import RunRecord, Verdict
from boostcheck.runner.selection import Selection

NON_FAILING_VERDICTS = {Verdict.PASS, Verdict.REFUSED, Verdict.UNSUPPORTED}


def format_stale_deviations(
    run: RunRecord, selection: Selection, cases: Sequence[Case]
) -> Iterator[str]:
    """Yield a message for each stale pattern in `run.deviations`."""
    verdicts = {(result.case, result.algorithm): result.verdict for result in run.results}
    for deviation in run.deviations:
        remedy = (
            "delete it from the entry's `cases`"
            if len(deviation.cases) > 1
            else "delete this [[deviation]] entry"
        )
        for pattern in deviation.cases:
            matches = [
                (case, algorithm)
                for case in cases
                for algorithm in case.algorithms
                if deviation.is_case_covered(case.id, algorithm, pattern)
            ]
            # An exploratory case that passes once does not show that the defect is fixed.
            matching_verdicts = {
                verdicts.get((case.id, algorithm), Verdict.NOT_RUN)
                for case, algorithm in matches
                if selection.is_enabled(case) and not case.explore
            }
            if not matches:
                yield f"{deviation.location}: {pattern} matches no case; correct it, or {remedy}"
            elif matching_verdicts and matching_verdicts <= NON_FAILING_VERDICTS:
                yield (
                    f"{deviation.location}: {pattern} no longer fails, so the defect is fixed or "
                    f"is now a convention; {remedy}"
                )
