"""Explain why a run is not a verdict on an algorithm, and what would make it one."""

from boostcheck.runner.results import CaseResult, Conclusion, RunRecord, Verdict

EVIDENCE_CASE_MARKER = "/evidence-"
"""Occurs in the ids of the cases that adapt to whatever parameter values an adapter supports."""


def format_missing_evidence(run: RunRecord) -> dict[str, list[str]]:
    """Return, for each algorithm that lacks evidence, lines with the cause and the remedy."""
    return {
        algorithm: _format_causes([item for item in run.results if item.algorithm == algorithm])
        for algorithm in run.unverified_algorithms
    }


def format_evidence_notes(run: RunRecord) -> list[str]:
    """Return the lines that qualify an inconclusive or partial result."""
    if run.conclusion is Conclusion.PARTIAL:
        return [
            "This is not a verdict on an algorithm: that requires a run of all its core cases."
            if run.tested_algorithms
            else "This is not a verdict on an algorithm: the run included none."
        ]
    if run.conclusion is not Conclusion.INCONCLUSIVE:
        return []
    return [
        line
        for algorithm, causes in format_missing_evidence(run).items()
        for line in (
            f"{algorithm}: no passed case compared its predictions with expected values",
            *(f"  {cause}" for cause in causes),
        )
    ]


def _format_causes(results: list[CaseResult]) -> list[str]:
    lines, remedies = [], []
    for result in results:
        if EVIDENCE_CASE_MARKER in result.case:
            reason = result.message.partition("\n")[0]
            lines.append(f"{result.case}: {result.verdict}: {reason}")
            remedies.append(_format_remedy(result))
    return [*lines, f"to do: {'; or '.join(dict.fromkeys(remedies)) or 'accept more parameters'}"]


def _format_remedy(result: CaseResult) -> str:
    if result.verdict is Verdict.DEVIATION:
        return "fix the known deviation, which is not evidence"
    if result.verdict is not Verdict.UNSUPPORTED:
        return "fix the failures"
    if result.missing_capability:
        return f"support {result.missing_capability}"
    return "support the input of these cases"
