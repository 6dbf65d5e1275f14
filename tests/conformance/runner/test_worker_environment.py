"""The interpreter, imports and environment variables of a Python worker."""

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from boostcheck.adapters import float32
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.target import Target
from boostcheck.paths import PACKAGE_DIRECTORY
from boostref.dialects import float32 as dialect_float32


@pytest.mark.slow
@pytest.mark.parametrize("shipped", [False, True])
def test_worker_interpreter_requires_only_numpy(run_command, tmp_path, shipped):
    (tmp_path / "packages").mkdir()
    for directory in Path(np.__file__).parents[1].glob("numpy*"):
        (tmp_path / "packages" / directory.name).symlink_to(directory)
    python = tmp_path / "python"
    python.write_text(
        f'#!/bin/sh\nPYTHONPATH="{tmp_path}/packages" exec "{sys.executable}" -S "$@"'
    )
    python.chmod(0o755)
    assert subprocess.run([python, "-c", "import boostcheck"], capture_output=True).returncode
    example = Path(__file__).parents[3] / "conformance/examples/adapter.py"
    outcome = run_command("reference" if shipped else example, "--python", python, in_process=False)
    assert outcome.status == 0, outcome.text


@pytest.mark.parametrize("name", ["worker.py", "learners.py"])
def test_worker_has_python_3_9_syntax_and_imports_only_numpy(name):
    tree = ast.parse((PACKAGE_DIRECTORY / "protocol" / name).read_bytes(), feature_version=(3, 9))
    nodes = list(ast.walk(tree))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {node.names[0].name for node in nodes if isinstance(node, ast.Import)}
    assert "__future__" in modules  # Annotations are not evaluated.
    assert {module.partition(".")[0] for module in modules} - sys.stdlib_module_names == {"numpy"}


def test_library_adapters_import_only_modules_for_python_3_9():
    for path in (PACKAGE_DIRECTORY / "adapters").rglob("*.py"):
        if not path.name.startswith("reference"):
            tree = ast.parse(path.read_bytes(), feature_version=(3, 9))
            modules = [node.module or "" for node in tree.body if isinstance(node, ast.ImportFrom)]
            for module in modules:
                assert not re.match(r"boostref|boostcheck(?!\.adapters)", module), path


@pytest.mark.parametrize("name", ["compute_inclusive_threshold", "compute_exclusive_threshold"])
def test_adapter_thresholds_equal_those_of_the_dialects(name):
    bits = np.random.default_rng(0).integers(0, 0x7F800000, 200, dtype=np.uint32)
    values = [*bits.view(np.float32).tolist(), 0.0, 1.0, 2.0**-149, dialect_float32.FLOAT32_MAX]
    for value in (sign * value for value in [*values, np.inf] for sign in (1, -1)):
        assert getattr(float32, name)(value) == getattr(dialect_float32, name)(value)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["lightgbm", "xgboost.py"])
def test_copied_adapter_runs_its_own_files_without_boostcheck(tmp_path, name):
    pytest.importorskip(Path(name).stem)
    source, copy = PACKAGE_DIRECTORY / "adapters" / name, tmp_path / name
    (shutil.copytree if source.is_dir() else shutil.copy)(source, copy)
    model_path = copy / "model.py" if source.is_dir() else copy
    signature = "def predict_raw(self, X: Array) -> Any:\n"
    model_path.write_text(
        model_path.read_text().replace(signature, f"{signature}        return X[:, 0] + 42\n")
    )
    # With -S, the libraries are on the path, but the editable installation is not.
    python = tmp_path / "python"
    packages = Path(np.__file__).parents[1]
    python.write_text(f'#!/bin/sh\nPYTHONPATH="{packages}" exec "{sys.executable}" -S "$@"')
    python.chmod(0o755)
    with Target(str(copy), python=str(python)).start_implementation() as implementation:
        model = Estimator(implementation, "histogram_boosting").fit([0, 1], [0, 8])
        assert model.predict_raw([1]).tolist() == [43]


@pytest.mark.parametrize(("value", "expected"), [(None, "1"), ("3", "3")])
def test_worker_thread_count_defaults_to_one(
    run_command, write_adapter, monkeypatch, value, expected
):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    if value:
        monkeypatch.setenv("OMP_NUM_THREADS", value)
    path = write_adapter(
        "import os; raise RuntimeError('threads: ' + os.environ['OMP_NUM_THREADS'])"
    )
    assert f"threads: {expected}" in run_command(path, "-x", in_process=False).text
