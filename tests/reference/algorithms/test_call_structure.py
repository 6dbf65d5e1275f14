"""A reader can follow a fit: it calls no nested function, and crosses few frames and few files."""

import inspect
import sys
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pytest

import boostref

PACKAGE = Path(boostref.__file__).parent
MAX_CALL_DEPTH = 8
MAX_FILE_COUNTS = {
    "gradient_boosting": 10,
    "newton_boosting": 12,
    "histogram_boosting": 14,
    "ordered_boosting": 14,
}

X = [
    [row * 37 % 61, row * 11 % 13, row % 5, float(row % 9 == 0), row % 9 == 1] for row in range(60)
]
TARGETS = [first / 3 + second * third for first, second, third, _, _ in X]
LABELS = [int(target) % 3 for target in TARGETS]
X_WITH_MISSING = [[None if index % 7 == 0 else row[0], *row[1:]] for index, row in enumerate(X)]


@dataclass
class Trace:
    files: set = field(default_factory=set)
    nested_functions: set = field(default_factory=set)
    max_depth: int = 0


@cache
def get_package_file(filename):
    path = Path(filename)
    return path.relative_to(PACKAGE).as_posix() if path.is_relative_to(PACKAGE) else None


def trace_fit(algorithm, *arguments, **params):
    """Trace the calls inside boostref, apart from those made by input validation."""
    trace = Trace()
    stack = []

    def record_event(frame, event, _):
        if event == "call":
            stack.append(get_package_file(frame.f_code.co_filename))
            files = [file for file in stack if file is not None]
            # The first frame is the decorator that validates the parameters.
            is_validation = any(file.startswith("validation/") for file in files[1:])
            if stack[-1] is not None and len(files) > 1 and not is_validation:
                trace.files.add(stack[-1])
                trace.max_depth = max(trace.max_depth, len(files))
                if frame.f_code.co_flags & inspect.CO_NESTED and "<" in frame.f_code.co_qualname:
                    trace.nested_functions.add(frame.f_code.co_qualname)
        elif event == "return":
            stack.pop()

    sys.setprofile(record_event)
    try:
        algorithm(*arguments, n_estimators=2, **params)
    finally:
        sys.setprofile(None)
    return trace


@pytest.mark.parametrize("name", MAX_FILE_COUNTS)
def test_default_fit_call_depth_is_bounded(name):
    trace = trace_fit(getattr(boostref, name), X, TARGETS)
    assert not trace.nested_functions
    assert 3 < trace.max_depth <= MAX_CALL_DEPTH
    assert len(trace.files) <= MAX_FILE_COUNTS[name], sorted(trace.files)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("gradient_boosting", {"loss": "huber", "subsample": 0.5, "max_leaf_nodes": 4}),
        ("newton_boosting", {"split_search": "per_tree", "max_bins": 4, "colsample_bylevel": 0.5}),
        ("newton_boosting", {"split_search": "per_node", "max_bins": 4, "reg_alpha": 1}),
        ("newton_boosting", {"loss": "log_loss", "record": True}),
        ("histogram_boosting", {"categorical": [2], "top_rate": 0.5, "other_rate": 0.3}),
        ("ordered_boosting", {"categorical": [1, 2], "mode": "ordered", "random_strength": 1}),
    ],
)
def test_non_default_code_paths_call_no_nested_function(name, params):
    y = LABELS if params.get("loss") == "log_loss" else TARGETS
    validation = {"X_val": X, "y_val": y, "n_iter_no_change": 1}
    trace = trace_fit(getattr(boostref, name), X_WITH_MISSING, y, **params, **validation)
    assert len(trace.files) > 8
    assert not trace.nested_functions


def test_adaboost_call_depth_is_bounded():
    trace = trace_fit(boostref.adaboost, X, [label % 2 for label in LABELS])
    assert not trace.nested_functions
    assert trace.max_depth <= MAX_CALL_DEPTH
