"""Run the suite on a library, and summarize its report for each clause."""

import json
import subprocess
import sys
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from boostcheck.runner.deviations import Deviation, read_deviations

LIBRARY_TITLES = {
    "xgboost": "XGBoost",
    "lightgbm": "LightGBM",
    "catboost": "CatBoost",
    "sklearn": "scikit-learn",
}

STATED_OPTIONS = {
    "adaboost.stump": ("stump", "error"),
    "adaboost.grid-stump": ("stump", "grid"),
    "boosting.early-stopping": ("early_stopping", "best"),
    "newton.default-direction": ("missing", "learned"),
    "newton.gain": ("split_score", "newton"),
}
"""These clauses state one option of a convention. Their cases also pass under the other options."""


@dataclass(frozen=True)
class ClauseSummary:
    """The results of one library on one clause.

    Attributes:
        pass_count: The number of cases that pass under the option that the clause states.
        deviation_numbers: The 1-based numbers of the deviations that cover any of its cases.
        passes_other_option: Whether some case passes under another option.
    """

    pass_count: int
    deviation_numbers: list[int]
    passes_other_option: bool

    @property
    def is_confirmed(self) -> bool:
        return self.pass_count > 0 and not self.deviation_numbers


@dataclass(frozen=True)
class LibraryRun:
    name: str
    report: dict[str, Any]
    deviations: list[Deviation]

    @property
    def title(self) -> str:
        return LIBRARY_TITLES[self.name]

    def summarize_clause(self, clause_id: str) -> ClauseSummary:
        results = self._select_results(clause_id)
        passed = [result for result in results if result["verdict"] == "pass"]
        deviating = [result for result in results if result["verdict"] == "known deviation"]
        pass_count = sum(
            self._has_specified_option(clause_id, item["algorithm"]) for item in passed
        )
        deviation_numbers = [
            number
            for number, deviation in enumerate(self.deviations, start=1)
            if deviation.is_applicable_to_version(self.report["implementation"]["version"])
            and any(
                deviation.is_case_covered(result["case"], result["algorithm"])
                for result in deviating
            )
        ]
        return ClauseSummary(pass_count, deviation_numbers, pass_count < len(passed))

    def _select_results(self, clause_id: str) -> list[dict[str, Any]]:
        """Return the results with this main clause or, if there are none, with it as secondary."""
        results = [result for result in self.report["results"] if not result["wiring"]]
        selected = [result for result in results if result["clauses"][0] == clause_id]
        selected = selected or [result for result in results if clause_id in result["clauses"]]
        # The other boosters satisfy the gradient clauses for squared error only.
        if clause_id.startswith("gradient."):
            return [result for result in selected if result["algorithm"] == "gradient_boosting"]
        return selected

    def _has_specified_option(self, clause_id: str, algorithm: str) -> bool:
        if clause_id not in STATED_OPTIONS:
            return True
        convention, option = STATED_OPTIONS[clause_id]
        return bool(self.report["conventions"][algorithm].get(convention) == option)


def run_library(name: str, report_path: Path) -> LibraryRun:
    """Read the report at `report_path`, after running the suite if that file does not exist."""
    if not report_path.exists():
        report_path.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([sys.executable, "-m", "boostcheck", "run", name, "--json", report_path])
    report = json.loads(report_path.read_text(encoding="utf-8"))
    if (exit_status := report["exit_status"]) != 0:
        raise SystemExit(f"`boostcheck run {name}` exited with status {exit_status}; expected 0")
    return LibraryRun(name, report, read_shipped_deviations(name))


def read_shipped_deviations(name: str) -> list[Deviation]:
    """Return the deviations of every version of a library, not only of the installed one."""
    path = Path(str(files("boostcheck.adapters") / f"{name}.toml"))
    return read_deviations(path) if path.exists() else []
