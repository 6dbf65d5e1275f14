"""The Palmer penguins, as a training problem on real measurements."""

import json
from functools import cache
from typing import Any

import numpy as np

from boostcheck.datasets.problems import TrainingProblem
from boostcheck.paths import get_fixture_path


def load_penguins(target: str, *, with_missing: bool = False) -> TrainingProblem:
    """Return the problem of predicting the column `target` from the other numeric columns."""
    table = _read_table()
    columns = dict(zip(table["columns"], zip(*table["rows"])))
    feature_names = [
        name for name in columns if name != target and name not in table["categorical"]
    ]
    X = np.array([columns[name] for name in feature_names], dtype=np.float64).T
    has_target = np.array([value is not None for value in columns[target]])
    row_mask = has_target if with_missing else has_target & ~np.isnan(X).any(axis=1)
    y = np.array(columns[target], dtype=object)[row_mask]
    is_classification = target in table["categorical"]
    y = np.unique(y, return_inverse=True)[1] if is_classification else y
    return TrainingProblem(X[row_mask], y.astype(np.float64), is_classification)


@cache
def _read_table() -> Any:
    return json.loads(get_fixture_path("penguins.json").read_bytes())
