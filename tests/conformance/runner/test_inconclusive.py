"""The exit status and the reports of runs that lack evidence, or that are not a whole verdict."""

import json
import subprocess
import sys
from textwrap import dedent
from xml.etree import ElementTree

import pytest

from boostcheck.contract.schemas import validate_schema
from boostcheck.implementation.connection import Implementation
from tests.support.declarations import run_until_failure

CONSTANT_STACKING = "def stacking(X, y):\n    return lambda rows: [42.0] * len(rows)\n"
FALSE_PASSES = {
    "fixed rounds": """
        FIXED = {"gradient_boosting": {"n_estimators": 100}}
        def gradient_boosting(X, y, *, max_depth, learning_rate):
            return lambda rows: [42.0] * len(rows)
    """,
    "two rows": """
        import boostref
        def gradient_boosting(X, y, **params):
            if len(y) > 2:
                raise NotImplementedError
            return boostref.gradient_boosting(X, y, **params)
    """,
    "NaN for a constant feature": """
        import boostref, numpy
        def random_forest(X, y, *, n_estimators, max_features):
            params = {"n_estimators": n_estimators, "max_features": max_features}
            if max_features < X.shape[1] and not numpy.ptp(X, axis=0).all():
                return lambda rows: [numpy.nan] * len(rows)
            return boostref.random_forest(X, y, **params)
    """,
}


@pytest.fixture
def run_python(tmp_path):
    """Return a function that writes adapter.py, and runs a module with the real suite."""

    def run_module(source, *arguments):
        (tmp_path / "adapter.py").write_text(dedent(source), encoding="utf-8")
        command = [sys.executable, "-m", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run_module


@pytest.mark.parametrize(
    ("name", "algorithm", "expected"),
    [
        ("fixed rounds", "gradient_boosting", 1),
        ("two rows", "gradient_boosting", 2),
        ("NaN for a constant feature", "random_forest", 1),
    ],
)
def test_false_pass_has_a_nonzero_status(name, algorithm, expected, tmp_path):
    path = tmp_path / "adapter.py"
    path.write_text(dedent(FALSE_PASSES[name]), encoding="utf-8")
    with Implementation.from_adapter(str(path)) as implementation:
        assert run_until_failure(implementation, algorithm).exit_status == expected


@pytest.mark.slow
def test_every_report_names_the_missing_evidence(run_python, tmp_path):
    outputs = ["--json=r.json", "--html=r.html", "--junit=r.xml"]
    process = run_python(CONSTANT_STACKING, "boostcheck", "run", "adapter.py", *outputs)
    assert process.returncode == 2
    for text in (process.stdout, (tmp_path / "r.html").read_text(encoding="utf-8")):
        assert "INCONCLUSIVE: " in text
        assert "0 of 4 clauses verified; no evidence for stacking" in text
        assert "to do: " in text
    report = json.loads((tmp_path / "r.json").read_bytes())
    validate_schema(report, "report")
    assert (report["conclusion"], list(report["missing_evidence"])) == (
        "inconclusive",
        ["stacking"],
    )
    assert ElementTree.parse(tmp_path / "r.xml").getroot().get("errors") == "1"


@pytest.mark.slow
def test_pytest_plugin_gives_no_empty_pass(run_python):
    arguments = ["-p", "boostcheck.plugin", "--pyargs", "boostcheck.checks"]
    process = run_python(CONSTANT_STACKING, "pytest", *arguments, "--implementation=adapter.py")
    assert process.returncode == pytest.ExitCode.NO_TESTS_COLLECTED
    assert "no evidence for stacking" in process.stdout


@pytest.mark.slow
def test_deviations_are_not_evidence(run_python, tmp_path):
    entry = 'cases = ["*"]\nversions = "*"\nreason = "all"\ninput = "any"'
    (tmp_path / "d.toml").write_text(f"version = 1\n[[deviation]]\n{entry}\n", encoding="utf-8")
    source = "def gradient_boosting(X, y, **params):\n    raise ValueError\n"
    process = run_python(source, "boostcheck", "run", "adapter.py", "--deviations", "d.toml")
    assert process.returncode == 2
    assert "fix the known deviation" in process.stdout


def test_every_algorithm_needs_evidence(run_command, write_adapter):
    path = write_adapter()
    with open(path, "a", encoding="utf-8") as file:
        file.write("def newton_boosting(X, y, **params):\n    raise NotImplementedError\n")
    run = run_command(path)
    assert (run.status, list(run.data["missing_evidence"])) == (2, ["newton_boosting"])
    assert run_command(path, "--case", "*").status == 2
    run = run_command(path, "--algorithm", "gradient_boosting", "--level", "core")
    assert (run.status, run.data["conclusion"]) == (0, "passed")
    assert "1 algorithm not selected" in run.text


def test_narrowed_run_is_not_a_verdict(run_command, write_adapter):
    run = run_command(write_adapter(), "--case", "boosting.start/small")
    assert run.status == 0
    assert "\nSELECTED CASES PASSED: 1 of 1 pass; 1 of 1 clause verified" in run.text
    assert "not a verdict" in run.text


def test_failed_clause_is_not_verified(run_command, adapter_without_base_score):
    clauses = run_command(adapter_without_base_score).data["clauses"]
    assert (clauses["verified"], clauses["applicable"]) == (1, 4)
    assert "tree.max-depth" not in clauses["unverified"]
