"""The command works outside the repository, when installed from a wheel or a git URL."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

REPOSITORY_ROOT = Path(__file__).parents[2]
PACKAGED_PATHS = [
    "pyproject.toml",
    "README.md",
    ".gitignore",
    "reference",
    "conformance",
    "fixtures",
]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
UV = [sys.executable, "-m", "uv", "--quiet"]
WORKED_CASE_ARGUMENTS = ["--case", "*/worked-*"]

ADAPTER = """\
from mylib import Booster

def gradient_boosting(X, y, *, n_estimators, max_depth, learning_rate):
    return Booster(n_estimators, max_depth, learning_rate).fit(X, y).predict
"""

LIBRARY = """\
import numpy as np

def grow_tree(X, residuals, depth):
    splits = [
        (X[:, j] <= threshold, j, threshold)
        for j in range(X.shape[1])
        for threshold in np.unique(X[:, j])[:-1]
    ]
    if depth == 0 or not splits or np.ptp(residuals) == 0:
        return lambda row: residuals.mean()

    def compute_error(split):
        return sum(residuals[side].var() * side.sum() for side in (split[0], ~split[0]))

    left, j, threshold = min(splits, key=compute_error)
    below, above = (grow_tree(X[side], residuals[side], depth - 1) for side in (left, ~left))
    return lambda row: below(row) if row[j] <= threshold else above(row)

class Booster:
    def __init__(self, rounds, depth, rate):
        self.rounds, self.depth, self.rate = rounds, depth, rate

    def fit(self, X, y):
        if np.isnan(X).any():
            raise NotImplementedError("missing values")
        self.base_score, self.trees = y.mean(), []
        for _ in range(self.rounds):
            self.trees.append(grow_tree(X, y - self.base_score - self.sum_trees(X), self.depth))
        return self

    def sum_trees(self, X):
        return np.array([self.rate * sum(tree(row) for tree in self.trees) for row in X])

    def predict(self, X):
        return self.base_score + self.sum_trees(X)
"""


def run_command(*command, cwd, expected_status=0):
    process = subprocess.run(
        command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True, timeout=600
    )
    assert process.returncode == expected_status, process.stdout + process.stderr
    return process.stdout + process.stderr


def install_package(requirement, directory):
    """Install `requirement` in a new environment, and return the path of its `boostcheck`."""
    run_command(*UV, "venv", "--python", sys.executable, "env", cwd=directory)
    run_command(*UV, "pip", "install", "--python", "env", requirement, cwd=directory)
    return directory / "env" / ("Scripts" if os.name == "nt" else "bin") / "boostcheck"


@pytest.fixture(scope="module")
def source_repository(tmp_path_factory):
    """Copy the working tree to a new repository, so that uncommitted changes are tested too."""
    directory = tmp_path_factory.mktemp("source")
    for name in PACKAGED_PATHS:
        (shutil.copytree if (REPOSITORY_ROOT / name).is_dir() else shutil.copy)(
            REPOSITORY_ROOT / name, directory / name
        )
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        run_command(*git, *step, cwd=directory)
    return directory


@pytest.fixture(scope="module")
def wheel_executable(source_repository, tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    run_command(
        *UV, "build", "--python", sys.executable, "--out-dir", directory, cwd=source_repository
    )
    (wheel,) = directory.glob("*.whl")
    return install_package(f"boostspec[libraries] @ {wheel.as_uri()}", directory)


@pytest.fixture(scope="module")
def git_executable(source_repository, tmp_path_factory):
    return install_package(
        f"boostspec @ git+{source_repository.as_uri()}", tmp_path_factory.mktemp("git")
    )


@pytest.mark.parametrize(
    ("target", "algorithm"),
    [
        ("lightgbm", "histogram_boosting"),
        ("xgboost", "newton_boosting"),
        ("catboost", "ordered_boosting"),
        ("sklearn", "gradient_boosting"),
    ],
)
def test_wheel_passes_the_suite_on_each_library(wheel_executable, target, algorithm, tmp_path):
    if target == "catboost" and not find_spec("catboost"):
        pytest.skip("catboost has no wheel for this Python")
    output = run_command(wheel_executable, "run", target, cwd=tmp_path)
    assert re.search(rf"{algorithm}\W+[1-9]\d*", output), output
    assert os.listdir(tmp_path) == []


def test_wheel_contains_only_run_time_fixtures(wheel_executable):
    (directory,) = wheel_executable.parents[1].glob("**/boostcheck/fixtures")
    assert set(os.listdir(directory)) == {
        "combinations",
        "models",
        "penguins.json",
        "schemas",
        "vectors",
        "worked",
    }


def test_libraries_extra_installs_xgboost_and_not_xgboost_cpu(wheel_executable):
    """xgboost-cpu has the same files as xgboost, so it would overwrite an existing installation."""
    packages = run_command(
        *UV[:-1], "pip", "freeze", "--python", "env", cwd=wheel_executable.parents[2]
    )
    assert re.findall(r"^(xgboost.*)==", packages, re.MULTILINE) == ["xgboost"]


def test_git_installation_runs_and_explains_cases(git_executable, tmp_path):
    assert "gradient_boosting" in run_command(
        git_executable, "run", "reference", *WORKED_CASE_ARGUMENTS, cwd=tmp_path
    )
    explanation = run_command(git_executable, "explain", "adaboost.alpha", cwd=tmp_path)
    assert "reference/boostref/algorithms/adaboost.py:" in explanation
    assert "pip install" in run_command(
        git_executable, "run", "lightgbm", cwd=tmp_path, expected_status=2
    )


def test_minimal_adapter_passes(git_executable, tmp_path):
    (tmp_path / "adapter.py").write_text(ADAPTER)
    (tmp_path / "mylib.py").write_text(LIBRARY)
    assert "gradient_boosting" in run_command(git_executable, "run", "adapter.py", cwd=tmp_path)


def test_omitted_base_score_fails_and_reports_the_clause(git_executable, tmp_path):
    (tmp_path / "adapter.py").write_text(ADAPTER)
    (tmp_path / "mylib.py").write_text(LIBRARY.replace("return self.base_score + ", "return "))
    output = run_command(git_executable, "run", "adapter.py", cwd=tmp_path, expected_status=1)
    assert "clause boosting.start" in output, output
