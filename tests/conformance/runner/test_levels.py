"""The two levels: their selection, their position in each report, and the inputs of their cases."""

from collections import deque
from fnmatch import fnmatchcase
from xml.etree import ElementTree

import numpy as np
import pytest

from boostcheck.contract import levels
from boostcheck.contract.levels import Level
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.target import Target
from boostcheck.runner.collection import collect_cases
from boostcheck.runner.execution import run_case

EDGE_CASE = "boosting.learning-rate/small"


@pytest.fixture
def add_edge_case(monkeypatch):
    """List one case of the small suite as an edge case."""
    monkeypatch.setattr(levels, "EDGE_CASE_PATTERNS", [EDGE_CASE])
    levels.get_level.cache_clear()
    yield
    levels.get_level.cache_clear()


@pytest.mark.usefixtures("add_edge_case")
def test_edge_failure_exits_1_unless_only_core_is_selected(run_command, write_adapter):
    path = write_adapter("return model if learning_rate == 1 else lambda rows: rows[:, 0]")
    run = run_command(path)
    assert run.status == 1
    assert [counts["fail"] for counts in run.data["levels"].values()] == [0, 1]
    core_run = run_command(path, "--level", "core")
    assert core_run.status != 1
    assert core_run.verdicts.keys() == run.verdicts.keys() - {EDGE_CASE}
    assert "numerical edge cases: no case was run" in core_run.text


@pytest.mark.usefixtures("add_edge_case")
def test_every_report_states_core_first(run_command, adapter_without_base_score, tmp_path):
    run = run_command(adapter_without_base_score, "--junit", "r.xml", "--html", "r.html")
    for text in (run.text, (tmp_path / "r.html").read_text(encoding="utf-8")):
        assert text.index("Failures, core") < text.index("Failures, numerical edge cases")
        assert text.index("core: 1 of 3 pass") < text.index("edge cases: 0 of 1 pass, 1 fail")
    assert list(run.data["levels"]) == ["core", "edge"]
    last_suite = ElementTree.parse("r.xml").getroot()[-1]
    assert last_suite.get("name") == "gradient_boosting (numerical edge cases)"
    assert [case.get("name") for case in last_suite] == [EDGE_CASE]


def test_every_edge_pattern_matches_a_case():
    case_ids = list(collect_cases())
    for pattern in levels.EDGE_CASE_PATTERNS:
        assert any(fnmatchcase(case_id, pattern) for case_id in case_ids), pattern


def is_ordinary(values):
    """Return whether an array is finite, moderate, and separable in float32 within each column."""
    if not isinstance(values, np.ndarray) or values.dtype != np.float64 or values.ndim > 2:
        return True
    if (np.abs(values) > 1e15).any():
        return False
    return all(
        len(np.unique(column)) == len(np.unique(column.astype(np.float32)))
        for column in np.atleast_2d(values.T)
    )


@pytest.mark.slow
def test_core_cases_send_only_ordinary_data():
    implementation = Target("reference", in_process=True).start_implementation()
    extreme_case_ids = []
    for case in collect_cases().values():
        if case.level is Level.CORE and not case.explore and not case.profile:
            estimator = Estimator(implementation, case.algorithms[0])
            estimator.calls = deque()
            run_case(case, estimator)
            arrays = [
                values
                for call in estimator.calls
                for values in (
                    *call.arguments.values(),
                    *call.params.values(),
                    *(output.rows for output in call.outputs),
                )
            ]
            if not all(map(is_ordinary, arrays)):
                extreme_case_ids.append(case.id)
    assert extreme_case_ids == []
