"""Commands and samples of the README, and of the pages on adapters, protocol and command line."""

import doctest
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from boostcheck.contract.schemas import validate_schema
from boostcheck.runner.deviations import read_deviations
from boostcheck.runner.options import OPTIONS
from boostcheck.runner.results import Verdict
from boostcheck.trees.validation import validate_trees

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "conformance/examples/adapter.py"


def read_page(name):
    directory = ROOT if name == "README" else ROOT / "docs"
    return (directory / f"{name}.md").read_text(encoding="utf-8")


def list_code_blocks(name):
    return re.findall(r"^```(\w+)\n(.*?)^```", read_page(name), re.MULTILINE | re.DOTALL)


def run_module(command, directory):
    arguments = [sys.executable, "-B", "-m", *shlex.split(command)]
    return subprocess.run(arguments, cwd=directory, capture_output=True, text=True)


def run_documented_commands(name, directory):
    """Write each adapter of a page and run each of its commands; return their exit statuses."""
    statuses = []
    for language, text in list_code_blocks(name):
        if language == "python" and "mylib" in text:
            (directory / "adapter.py").write_text(text)
        for session in text.split("$ ")[1:] if language == "console" else ():
            command, expected = session.split("\n", 1)
            process = run_module(command, directory)
            statuses.append(process.returncode)
            is_match = doctest.OutputChecker().check_output(
                expected, process.stdout, doctest.ELLIPSIS
            )
            assert is_match, process.stdout + process.stderr
    return statuses


@pytest.mark.slow
def test_adapter_guide_output_matches_actual_output(tmp_path):
    shutil.copy(EXAMPLE, tmp_path / "mylib.py")
    assert run_documented_commands("adapters", tmp_path) == [0, 0, 1, 1, 0]


@pytest.mark.slow
def test_estimator_class_page_output_matches_actual_output(tmp_path):
    shutil.copy(Path(__file__).with_name("handwritten_estimators.py"), tmp_path / "mylib.py")
    assert run_documented_commands("estimator-classes", tmp_path) == [0]


@pytest.mark.slow
def test_readme_failure_output_matches_actual_output(tmp_path):
    faulty_source = EXAMPLE.read_text().replace(
        "return self\n", "self.base_score = 0.0; return self\n"
    )
    (tmp_path / "mylib.py").write_text(faulty_source)
    assert run_documented_commands("README", tmp_path) == [1]


@pytest.mark.slow
@pytest.mark.parametrize(("last_statements", "status"), [("predict", 0), ("trees[0]", 1)])
def test_documented_pytest_command_exits_with_the_run_status(tmp_path, last_statements, status):
    source = EXAMPLE.read_text().replace("fit(X, y).predict", f"fit(X, y).{last_statements}")
    (tmp_path / "adapter.py").write_text(source)
    command = next(
        text for _, text in list_code_blocks("command-line") if text.startswith("pytest")
    )
    process = run_module(f"{command} --clause boosting.start", tmp_path)
    assert process.returncode == status, process.stdout + process.stderr
    assert ("rerun: boostcheck run adapter.py" in process.stdout) == bool(status)


def test_documented_samples_are_valid(tmp_path):
    samples = dict(list_code_blocks("protocol") + list_code_blocks("command-line"))
    for line in samples["text"].splitlines():
        validate_schema(json.loads(line[2:]), "protocol", "request" if line[0] == ">" else "reply")
    validate_trees(json.loads(samples["json"]))
    (tmp_path / "sample.toml").write_text(samples["toml"])
    assert len(read_deviations(tmp_path / "sample.toml")) == 1


def test_every_option_and_verdict_is_documented():
    assert [name for name in (*OPTIONS, *Verdict) if name not in read_page("command-line")] == []
