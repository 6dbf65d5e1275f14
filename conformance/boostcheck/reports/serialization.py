"""Machine-readable reports: JSON and JUnit XML."""

import json
from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from boostcheck.contract.levels import Level
from boostcheck.errors import escape_control_characters
from boostcheck.reports.evidence import format_missing_evidence
from boostcheck.reports.failure import format_failure
from boostcheck.reports.summary import format_adapter_error
from boostcheck.runner.results import Conclusion, RunRecord, Verdict

FORMAT_VERSION = 1
JUNIT_TAGS = {
    Verdict.FAIL: "failure",
    Verdict.CRASH: "error",
    Verdict.TIMEOUT: "error",
    Verdict.ERROR: "error",
}


def render_json(run: RunRecord) -> str:
    clauses = run.classify_clauses()
    report = {
        "version": FORMAT_VERSION,
        "implementation": {
            "name": run.target.name,
            "version": run.version,
            "offers": run.supported_functions,
        },
        "mapping": run.mapping_lines,
        "profile": run.target.profile,
        "exit_status": run.exit_status,
        "conclusion": run.conclusion.value,
        "clauses": {
            "applicable": len(clauses),
            "verified": sum(clauses.values()),
            "unverified": [clause for clause, is_verified in clauses.items() if not is_verified],
        },
        "missing_evidence": format_missing_evidence(run),
        "selected": run.selected_count,
        "levels": {
            level.value: _encode_counts(count)
            for level, count in run.count_verdicts_by_level().items()
        },
        "counts": {name: _encode_counts(count) for name, count in run.count_verdicts().items()},
        "conventions": {name: options for name, options in run.conventions.items() if options},
        "deviations": [deviation.to_json() for deviation in run.deviations],
        "stale": run.stale_deviations,
        "unlocks": dict(run.count_missing_capabilities()),
        "results": [result.to_json() for result in run.results],
    }
    return json.dumps(report, allow_nan=False) + "\n"


def _encode_counts(count: Counter[Verdict]) -> dict[str, int]:
    return {"total": count.total()} | {verdict.value: count[verdict] for verdict in Verdict}


def render_junit(run: RunRecord) -> str:
    """Return a test suite per level and algorithm, core first.

    Verdicts other than a pass or a failure are skipped.
    """
    root = Element("testsuites", name=escape_control_characters(f"boostcheck {run.target.name}"))
    suite_keys = {(result.level, result.algorithm) for result in run.results}
    suites = {
        (level, name): SubElement(
            root, "testsuite", name=name if level is Level.CORE else f"{name} ({level.label})"
        )
        for level in Level
        for name in run.count_verdicts()
        if (level, name) in suite_keys
    }
    for result in run.results:
        case = SubElement(suites[result.level, result.algorithm], "testcase", name=result.case)
        case.attrib |= {"classname": result.algorithm, "time": f"{result.seconds:.3f}"}
        if result.verdict is not Verdict.PASS:
            message = escape_control_characters(f"{result.verdict}: {result.message}")
            detail = SubElement(case, JUNIT_TAGS.get(result.verdict, "skipped"), message=message)
            if result.details:
                detail.text = "\n".join(format_failure(result, run.target))
    if run.adapter_errors:
        suite = SubElement(root, "testsuite", name="adapter")
        for result in run.adapter_errors:
            case = SubElement(suite, "testcase", name=result.algorithm, classname="export_trees")
            message = escape_control_characters(format_adapter_error(result))
            SubElement(case, "error", message=message)
    if run.stale_deviations:
        suite = SubElement(root, "testsuite", name="deviations")
        for stale_message in map(escape_control_characters, run.stale_deviations):
            case = SubElement(suite, "testcase", name=stale_message, classname="deviations")
            SubElement(case, "failure", message=f"stale deviation: {stale_message}")
    if run.conclusion is Conclusion.INCONCLUSIVE and run.unverified_algorithms:
        suite = SubElement(root, "testsuite", name="evidence")
        for algorithm, lines in format_missing_evidence(run).items():
            case = SubElement(suite, "testcase", name=algorithm, classname="evidence")
            error = SubElement(case, "error", message=f"inconclusive: no evidence for {algorithm}")
            error.text = escape_control_characters("\n".join(lines))
    for element in (root, *root):
        tag_counts = Counter(descendant.tag for descendant in element.iter())
        element.set("tests", str(tag_counts["testcase"]))
        element.set("failures", str(tag_counts["failure"]))
        element.set("errors", str(tag_counts["error"]))
        if element is not root:  # junit-10.xsd has no "skipped" attribute on <testsuites>.
            element.set("skipped", str(tag_counts["skipped"]))
    indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(root, encoding="unicode") + "\n"
