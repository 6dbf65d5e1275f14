import json
import signal
from collections import defaultdict
from functools import partial
from pathlib import Path
from textwrap import dedent, indent
from types import SimpleNamespace

import pytest

from boostcheck import cli
from boostcheck.cli import pytest_driver
from boostcheck.diagnosis import causes
from boostcheck.diagnosis.experiments.session import ExperimentResults, run_experiments
from boostcheck.diagnosis.isolation import find_likely_causes
from boostcheck.runner import session
from boostcheck.runner.collection import collect_cases

SMALL_SUITE = Path(__file__).parent / "small_suite"
ADAPTER = """\
import boostref
import numpy as np

VERSION = "1.2"

def gradient_boosting(X, y, *, n_estimators, max_depth, learning_rate):
    model = boostref.gradient_boosting(
        X, y, n_estimators=n_estimators, max_depth=max_depth, learning_rate=learning_rate
    )
{last_statements}
"""


@pytest.fixture
def write_adapter(tmp_path):
    """Return a function that writes an adapter, which fits the reference as `model`."""

    def write_source(last_statements="return model"):
        path = tmp_path / "adapter.py"
        path.write_text(
            ADAPTER.format(last_statements=indent(dedent(last_statements), "    ")),
            encoding="utf-8",
        )
        return str(path)

    return write_source


@pytest.fixture
def adapter_without_base_score(write_adapter):
    return write_adapter("return lambda rows: model.predict_raw(rows) - y.mean()")


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    """Return a function that calls `boostcheck run` on the small suite, in `tmp_path`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(SMALL_SUITE.parent)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.setattr(pytest_driver, "CHECKS_DIRECTORY", SMALL_SUITE)
    monkeypatch.setattr(session, "collect_cases", partial(collect_cases, "small_suite"))
    # Diagnosis starts a process for each failing run; see the `enable_diagnosis` fixture.
    monkeypatch.setattr(causes, "find_likely_causes", lambda requests: [None] * len(requests))
    monkeypatch.setattr(
        causes, "run_experiments", lambda *arguments: defaultdict(ExperimentResults)
    )
    monkeypatch.setattr(signal, "signal", lambda *arguments: None)

    def invoke_cli(*arguments, in_process=True):
        report = tmp_path / "report.json"
        report.unlink(missing_ok=True)
        mode_arguments = ["--in-process"] if in_process else []
        status = cli.main(["run", *map(str, arguments), *mode_arguments, "--json", str(report)])
        data = json.loads(report.read_bytes()) if report.exists() else {"results": []}
        verdicts = {
            result["case"]: result["verdict"]
            for result in data["results"]
            if result["algorithm"] == "gradient_boosting"
        }
        text = "".join(capsys.readouterr())
        return SimpleNamespace(status=status, text=text, data=data, verdicts=verdicts)

    return invoke_cli


@pytest.fixture
def enable_diagnosis(run_command, monkeypatch):
    monkeypatch.setattr(causes, "find_likely_causes", find_likely_causes)
    monkeypatch.setattr(causes, "run_experiments", run_experiments)


collect_ignore = ["small_suite"]
