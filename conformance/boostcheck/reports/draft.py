"""Draft a file of known deviations from the failures of a run."""

import tomli_w
from packaging.version import InvalidVersion, Version

from boostcheck.errors import escape_control_characters
from boostcheck.reports.failure import format_difference, format_input
from boostcheck.reports.grouping import group_failures
from boostcheck.runner.deviations import FORMAT_VERSION
from boostcheck.runner.results import RunRecord, Verdict

HEADER = f"""\
# A draft. Find the cause of each failure, and write it as the reason, before you accept it.
version = {FORMAT_VERSION}
"""


def render_deviations_draft(run: RunRecord) -> str:
    """Return one entry for each group of failures, with the group's simplest input."""
    try:
        versions = f"=={Version(run.version)}"
    except InvalidVersion:
        versions = "*"
    failures = [
        result for result in run.failures if result.verdict in (Verdict.FAIL, Verdict.CRASH)
    ]
    entries = []
    for group in group_failures(failures):
        representative, input_lines = group[0], []
        if representative.details and representative.details.calls:
            input_lines = format_input(representative.details.calls[-1]) + format_difference(
                representative.details
            )
        symptom = representative.likely_cause or representative.message.partition("\n")[0]
        entry = {
            "cases": sorted({result.case for result in group}),
            "algorithms": sorted({result.algorithm for result in group}),
            "versions": versions,
            "reason": escape_control_characters(f"Cause not identified: {symptom}"),
            "input": escape_control_characters(" ".join("; ".join(input_lines).split()))
            or f"see {representative.case}",
        }
        entries.append(f"\n[[deviation]]\n{tomli_w.dumps(entry)}")
    return HEADER + "".join(entries)
