"""Match the failures of a run with the faults that were confirmed without the suite."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from boostcheck.contract.tolerances import compute_absolute_tolerance, is_close
from docs.generators.implementations_page.manifests import Fault, Manifest

type Result = Mapping[str, Any]

FAILING_VERDICTS = ("fail", "crash", "time-out", "suite error")
MIN_NAMED_FRACTION = 0.6


@dataclass(frozen=True)
class Confirmation:
    """A confirmation's output: its input columns by name, and the expected and actual values."""

    inputs: Mapping[str, Sequence[float]]
    expected: Sequence[float]
    actual: Sequence[float]

    @property
    def shows_difference(self) -> bool:
        tolerance = compute_absolute_tolerance("float32", self.expected)
        return not is_close(self.actual, self.expected, tolerance)


def parse_confirmation(output: str) -> Confirmation:
    """Parse lines that each hold a name and numbers. Two names are `expected` and `actual`."""
    lines = map(str.split, output.splitlines())
    columns = {name: [float(word) for word in words] for name, *words in lines}
    expected, actual = columns.pop("expected"), columns.pop("actual")
    return Confirmation(columns, expected, actual)


@dataclass(frozen=True)
class Assessment:
    """One implementation's JSON report, and the output of each confirmation by script name."""

    manifest: Manifest
    report: Mapping[str, Any]
    confirmations: Mapping[str, Confirmation]

    @property
    def failures(self) -> list[Result]:
        return [item for item in self.report["results"] if item["verdict"] in FAILING_VERDICTS]

    def select_failures(self, fault: Fault) -> list[Result]:
        return [
            item
            for item in self.failures
            if fault.is_case_listed(item) or fault.is_cause_named(item)
        ]

    def is_cause_named(self, fault: Fault) -> bool:
        return any(fault.is_cause_named(item) for item in self.failures)

    def get_level(self, fault: Fault) -> str:
        is_core = any(item["level"] == "core" for item in self.select_failures(fault))
        return "core" if is_core else "edge"

    def list_errors(self) -> list[str]:
        """Describe each unconfirmed failure, incorrect cause, and fault that is not reproduced."""
        errors, faults = [], self.manifest.faults
        if self.report["exit_status"] not in (0, 1):
            errors.append(f"boostcheck exited with status {self.report['exit_status']}")
        for item in self.failures:
            if any(fault.is_cause_named(item) for fault in faults):
                continue
            label = f"{item['level']} case {item['case']} [{item['algorithm']}]"
            if not any(fault.is_case_listed(item) for fault in faults):
                errors.append(f"{label} has no confirmation: {item['message'].splitlines()[0]}")
            if item["likely_cause"]:
                errors.append(f"{label} names a cause that no fault has: {item['likely_cause']}")
        for fault in faults:
            if not self.confirmations[fault.script].shows_difference:
                errors.append(f"faults/{fault.script} prints equal expected and actual values")
            if not self.select_failures(fault):
                errors.append(f"no failing case matches the fault of faults/{fault.script}")
        return [f"{self.manifest.name}: {error}" for error in errors]


def list_cause_rate_errors(assessments: Sequence[Assessment]) -> list[str]:
    is_named = [
        item.is_cause_named(fault) for item in assessments for fault in item.manifest.faults
    ]
    if sum(is_named) >= MIN_NAMED_FRACTION * len(is_named):
        return []
    return [
        f"a cause is named for {sum(is_named)} of {len(is_named)} faults; "
        f"expected at least {MIN_NAMED_FRACTION:.0%}"
    ]
