"""Seeded fuzzing: each parser accepts its input, or raises one of its documented errors."""

import contextlib
import copy
import json
import math
import random
from pathlib import Path

import pytest
import tomli_w

from boostcheck.errors import InputRejectedError, Unsupported, UsageError, WorkerCrashError
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.failures import FailureDetails, MismatchError
from boostcheck.probing.undeclared_parameters import create_probed_estimator
from boostcheck.protocol.messages import MAX_NESTING, parse_json
from boostcheck.protocol.transports import InProcessTransport
from boostcheck.reports.tree_layout import lay_out_tree
from boostcheck.reports.tree_selection import get_training_matrix, select_trees
from boostcheck.runner.deviations import read_deviations
from boostcheck.runner.results import CaseResult, Verdict
from boostcheck.runner.saved_failures import read_failures, save_failure
from boostcheck.trees.validation import MAX_TREE_NODES, validate_trees

ITERATION_COUNT = 200
INVALID_VALUES = [
    None,
    True,
    -1,
    0,
    1.5,
    10**400,
    math.nan,
    "",
    "NaN",
    "x",
    [],
    [[]],
    [None],
    {},
    {"": 1},
]
CAPABILITIES = {
    "settings": ["max_depth", "loss", "n_estimators"],
    "fixed": {"subsample": 1.0},
    "limited": {"max_depth": {"min": 1, "max": 9}, "loss": ["squared_error"]},
    "conventions": {"precision": "float64"},
}
SPLIT = {"feature": 0, "threshold": 0.5, "missing": "left", "left": 1, "right": 2}
TREES = {"start": [0.0], "rounds": [[[SPLIT, {"value": 1.0}, {"value": 2.0}]]]}
RESULTS = [
    {"protocol": 1, "version": "1", "functions": {"gradient_boosting": CAPABILITIES}},
    {"methods": ["predict_raw", "staged_predict_raw", "export_trees"]},
    [1.0, 2.0],
    [[1.0, 2.0]],
    TREES,
]


def mutate_document(data, rng):
    """Return a copy with one value, at any depth, replaced or removed."""
    data = copy.deepcopy(data)
    slots, queue = [], [data]
    for container in queue:
        for key in container if isinstance(container, dict) else range(len(container)):
            slots.append((container, key))
            if isinstance(container[key], dict | list):
                queue.append(container[key])
    container, key = rng.choice(slots)
    container[key] = rng.choice(INVALID_VALUES)
    if rng.random() < 0.15:
        del container[key]
    return data


def corrupt_bytes(text, rng):
    data, index = text.encode(), rng.randrange(len(text))
    return data[:index] + rng.randbytes(rng.randrange(3)) + data[index + rng.randrange(9) :]


class ScriptedTransport:
    packs_arrays = False

    def __init__(self, lines):
        self.lines = iter(lines)

    def exchange_line(self, line, timeout):
        return next(self.lines)

    def stop_worker(self):
        pass


def run_protocol_session(lines):
    model = create_probed_estimator(
        Implementation(ScriptedTransport(lines)), "gradient_boosting"
    ).fit([0, 1], [1, 2])
    model.predict_raw([0, 1])
    model.predict_staged([0, 1])
    details = FailureDetails(
        "", calls=[model.call], expected_trees=TREES, actual_trees=model.export_trees()
    )
    return [
        lay_out_tree(tree, get_training_matrix(details)) for tree in select_trees(details).trees
    ]


def test_fuzzed_replies_raise_only_protocol_errors():
    replies = [{"id": request_id, "result": result} for request_id, result in enumerate(RESULTS, 1)]
    assert len(run_protocol_session([json.dumps(reply).encode() for reply in replies])) == 2
    for seed in range(3 * ITERATION_COUNT):
        rng = random.Random(seed)
        lines = [json.dumps(reply).encode() for reply in replies]
        index = rng.choice([0, 1, 2, 3, 4, 4])
        lines[index] = json.dumps(mutate_document(replies[index], rng)).encode()
        if seed % 4 == 0:
            lines[index] = corrupt_bytes(json.dumps(replies[index]), rng)
        with contextlib.suppress(
            UsageError, WorkerCrashError, InputRejectedError, Unsupported, MismatchError
        ):
            run_protocol_session(lines)


def fuzz_file(path, document, write, read):
    path.write_text(write(document))
    assert read(path)
    for seed in range(ITERATION_COUNT):
        rng = random.Random(seed)
        path.write_bytes(corrupt_bytes(write(document), rng))
        with contextlib.suppress(TypeError):  # TOML has no null.
            if seed % 3:
                path.write_text(write(mutate_document(document, rng)))
        try:
            read(path)
        except UsageError as error:
            file_name, line, _ = str(error).split(":", 2)
            assert (Path(file_name), line.isdigit()) == (path, True)


def test_fuzzed_deviation_files_raise_only_usage_errors(tmp_path):
    entry = {
        "cases": ["a"],
        "algorithms": ["adaboost"],
        "versions": "<2",
        "reason": "r",
        "input": "i",
    }
    document = {"version": 1, "deviation": [entry, entry | {"versions": "*"}]}
    fuzz_file(tmp_path / "fuzzed.toml", document, tomli_w.dumps, read_deviations)


def test_fuzzed_saved_failures_raise_only_usage_errors(tmp_path):
    model = create_probed_estimator(Implementation(InProcessTransport("boostref")), "adaboost").fit(
        [0, 1], [1, -1]
    )
    model.predict_raw([0])
    details = FailureDetails("mismatch", calls=[model.call])
    path = save_failure(
        CaseResult("a/b", "adaboost", ["a"], Verdict.FAIL, details=details), tmp_path
    )
    fuzz_file(path, json.loads(path.read_bytes()), json.dumps, lambda path: read_failures([path]))


def test_nesting_limit_is_exact():
    parse_json("[" * MAX_NESTING + "]" * MAX_NESTING)
    with pytest.raises(ValueError, match="nesting depth"):
        parse_json("[" * (MAX_NESTING + 1) + "]" * (MAX_NESTING + 1))


def test_tree_validation_limits_node_count_but_not_depth():
    chain = []
    for level in range(5000):
        chain += [SPLIT | {"left": 2 * level + 1, "right": 2 * level + 2}, {"value": 0}]
    validate_trees({"start": [0], "rounds": [[[*chain, {"value": 0}]]]})
    with pytest.raises(ValueError, match="at most 1,000,000 nodes"):
        validate_trees({"start": [0], "rounds": [[[{}] * (MAX_TREE_NODES + 1)]]})
