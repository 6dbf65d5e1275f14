"""Compare two JSON reports: regressions, fixes, lost coverage and changed conventions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from boostcheck.contract.levels import Level
from boostcheck.errors import escape_control_characters
from boostcheck.reports.failure import format_details, format_value
from boostcheck.reports.stored_report import StoredReport
from boostcheck.reports.summary import format_count
from boostcheck.runner.results import CaseResult, Verdict

MAX_LISTED_CASES = 12


class Change(StrEnum):
    """How the result of a case differs in the new report. The values are headings."""

    REGRESSION = "Regressions"
    NEWLY_REJECTED = "Regressions to an allowed rejection"
    NEWLY_TESTED = "Incorrect, and not tested in the old report"
    DIFFERENT_ERROR = "Incorrect in both reports, with different outputs"
    FIX = "Fixes"
    NO_LONGER_TESTED = "No longer tested"
    NEWLY_PASSING = "Correct, and not tested in the old report"


DETAILED_CHANGES = (Change.REGRESSION, Change.NEWLY_TESTED, Change.DIFFERENT_ERROR)


@dataclass(frozen=True)
class ChangedResult:
    """`old` or `new` is None if its report does not have the case."""

    change: Change
    old: CaseResult | None
    new: CaseResult | None

    @property
    def latest(self) -> CaseResult:
        result = self.new or self.old
        assert result
        return result


def compare_results(old: StoredReport, new: StoredReport) -> list[ChangedResult]:
    """Return each case and algorithm whose result changed."""
    return [
        ChangedResult(change, old.results.get(key), new.results.get(key))
        for key in sorted(old.results.keys() | new.results.keys())
        if (change := classify_change(old.results.get(key), new.results.get(key)))
    ]


def classify_change(old: CaseResult | None, new: CaseResult | None) -> Change | None:
    """A known deviation is an incorrect result, so listing a failure hides no regression."""
    old, new = (result if result and _is_tested(result) else None for result in (old, new))
    if new is None:
        return Change.NO_LONGER_TESTED if old else None
    if old is None:
        return Change.NEWLY_TESTED if _is_incorrect(new) else Change.NEWLY_PASSING
    if _is_incorrect(old) and _is_incorrect(new):
        return None if _format_output(old) == _format_output(new) else Change.DIFFERENT_ERROR
    if _is_incorrect(new):
        return Change.REGRESSION
    if _is_incorrect(old):
        return Change.FIX
    if old.verdict is Verdict.PASS and new.verdict is Verdict.REFUSED:
        return Change.NEWLY_REJECTED
    return None


def _is_tested(result: CaseResult) -> bool:
    return result.verdict not in (Verdict.UNSUPPORTED, Verdict.NOT_RUN)


def _is_incorrect(result: CaseResult) -> bool:
    return result.verdict.is_failure or result.verdict is Verdict.DEVIATION


def _format_output(result: CaseResult) -> str:
    """Return the incorrect output, rounded as in a report so that rounding errors are no change."""
    return format_value(result.details.actual if result.details else None)


def format_comparison(
    old: StoredReport, new: StoredReport, changes: list[ChangedResult], verbose: bool = False
) -> str:
    """Return the text that `boostcheck diff` prints."""
    lines = [f"old: {old.title}", f"new: {new.title}"]
    for change in Change:
        for level in Level:
            section = [
                item for item in changes if item.change is change and item.latest.level is level
            ]
            if section:
                lines += ["", f"{change}, {level.label}: {len(section)}"]
                lines += _format_section(section, verbose)
    convention_lines = list(_format_changed_conventions(old, new))
    if convention_lines:
        lines += ["", "Changed conventions", *convention_lines]
    regression_count = sum(item.change is Change.REGRESSION for item in changes)
    fix_count = sum(item.change is Change.FIX for item in changes)
    lines += [
        "",
        f"{format_count(regression_count, 'regression')}, {fix_count} fixed, "
        f"{format_count(len(changes) - regression_count - fix_count, 'other change')}, "
        f"{format_count(len(convention_lines), 'changed convention')}",
    ]
    return "\n".join(map(escape_control_characters, lines))


def _format_section(section: list[ChangedResult], verbose: bool) -> Iterator[str]:
    """List the cases. Those that are incorrect are shown in full, up to the limit."""
    listed_items = section if verbose else section[:MAX_LISTED_CASES]
    for item in listed_items:
        verdicts = [result.verdict if result else "absent" for result in (item.old, item.new)]
        yield f"  {item.latest.case} [{item.latest.algorithm}]: {' -> '.join(verdicts)}"
        if item.change in DETAILED_CHANGES:
            yield from (f"    {line}" for line in format_details(item.latest))
        if item.change is Change.DIFFERENT_ERROR and item.old:
            yield f"    actual in the old report: {_format_output(item.old)}"
    if len(section) > len(listed_items):
        yield f"  and {len(section) - len(listed_items)} more (--verbose shows each)"


def _format_changed_conventions(old: StoredReport, new: StoredReport) -> Iterator[str]:
    """Yield a line for each convention that both reports detected, with different options."""
    algorithms_by_change = defaultdict(list)
    for algorithm, options in new.conventions.items():
        for name, option in options.items():
            old_option = old.conventions.get(algorithm, {}).get(name, option)
            if old_option != option:
                algorithms_by_change[f"{name}: {old_option} -> {option}"].append(algorithm)
    for change, algorithms in sorted(algorithms_by_change.items()):
        yield f"  {change} [{', '.join(algorithms)}]"
