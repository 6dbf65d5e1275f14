"""Summary lines that the terminal and HTML reports share."""

from collections import Counter

from boostcheck.contract import ALGORITHMS
from boostcheck.runner.results import CaseResult, Conclusion, RunRecord, Verdict

COMPONENTS_LABEL = "component functions"


def format_count(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def format_verdict_counts(count: Counter[Verdict]) -> str:
    """Format counts as "3 of 5 pass, 2 unsupported"."""
    other_counts = [
        f"{count[item]} {item}" for item in Verdict if count[item] and item != Verdict.PASS
    ]
    return ", ".join([f"{count[Verdict.PASS]} of {count.total()} pass", *other_counts])


def format_summary(run: RunRecord) -> str:
    counts = Counter(
        result.verdict for result in run.results if result.algorithm in run.supported_functions
    )
    clauses = run.classify_clauses()
    parts = [
        f"{run.conclusion.upper()}: {format_verdict_counts(counts)}",
        f"{sum(clauses.values())} of {format_count(len(clauses), 'clause')} verified",
    ]
    if run.conclusion is Conclusion.INCONCLUSIVE and run.unverified_algorithms:
        parts.append(f"no evidence for {', '.join(run.unverified_algorithms)}")
    omitted = set(run.supported_functions).intersection(ALGORITHMS) - set(run.tested_algorithms)
    if omitted and run.conclusion is Conclusion.PASSED:
        parts.append(f"{format_count(len(omitted), 'algorithm')} not selected")
    if run.adapter_errors:
        parts.append(format_count(len(run.adapter_errors), "adapter error"))
    if run.stale_deviations:
        parts.append(format_count(len(run.stale_deviations), "stale deviation"))
    if len(run.results) < run.selected_count:
        parts.append(
            f"stopped with {format_count(run.selected_count - len(run.results), 'case')} remaining"
        )
    return "; ".join(parts)


def format_level_summaries(run: RunRecord) -> list[str]:
    """Return a line of counts for each level, core first."""
    return [
        f"{level.label}: {format_verdict_counts(count) if count else 'no case was run'}"
        for level, count in run.count_verdicts_by_level().items()
    ]


def format_expired_deviations(run: RunRecord) -> list[str]:
    """Return a line for each entry for other versions that matches failures of this run."""
    lines = []
    for deviation in run.expired_deviations:
        count = sum(deviation.is_case_covered(item.case, item.algorithm) for item in run.failures)
        if count:
            lines.append(
                f"{format_count(count, 'failure')}: {deviation.format_expiry(run.version)}"
            )
    return lines


def format_adapter_error(result: CaseResult) -> str:
    return (
        f"{result.algorithm}: the adapter's export_trees failed, first in {result.case}. This is "
        "not a verdict on the library; the cases used its predictions where they could.\n"
        f"{result.adapter_error}"
    )


def format_smoke_test_warning(run: RunRecord) -> str:
    """Return a warning that names the algorithms whose smoke tests failed, or ''."""
    algorithms = [
        item.algorithm
        for item in run.failures
        if item.is_smoke_test and item.verdict is Verdict.FAIL
    ]
    if not algorithms:
        return ""
    warning = f"Smoke tests failed for {', '.join(dict.fromkeys(algorithms))}: fix these first."
    if not_run_count := sum(result.verdict is Verdict.NOT_RUN for result in run.results):
        warning += f" {format_count(not_run_count, 'other case')} not run (--keep-going runs them)."
    return warning


def format_related_failures(group: list[CaseResult]) -> str:
    """Return a line that counts the failures in `group` after the first."""
    if len(group) == 1:
        return ""
    representative = group[0]
    if representative.details is None or representative.details.is_general:
        return f"{format_count(len(group) - 1, 'more case')} with the same error"
    clauses = ", ".join(dict.fromkeys(result.clause for result in group[1:]))
    return f"and {format_count(len(group) - 1, 'more failure')} under {clauses}"
