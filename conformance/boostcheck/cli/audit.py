"""The command `boostcheck audit`."""

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import boostref
from boostcheck.auditing.audit import find_violation, list_unverified_properties, plan_audit
from boostcheck.auditing.csv_table import read_csv_table
from boostcheck.auditing.lightgbm_parameters import list_categorical_features
from boostcheck.auditing.training_data import ColumnOptions, read_training_data
from boostcheck.errors import Unsupported, UsageError, escape_control_characters
from boostcheck.runner.files import read_text
from boostref.formats.model import ImportedBooster

LOG_INTERVAL_SECONDS = 5

VIOLATION_HINT = (
    "The library does not train this model on these rows. Edited data, another row order, and "
    "weights, offsets or parameters that were not given here also cause this."
)


def run_audit(options: argparse.Namespace) -> int:
    model = read_model(options.model)
    params = None if options.params is None else read_params(options.params)
    columns = ColumnOptions(options.target, options.weight, options.features, options.classes)
    is_lightgbm = model.format == "lightgbm_text"
    categorical = list_categorical_features(model) if is_lightgbm else list(model.category_ids)
    try:
        plan = plan_audit(model, params)
        table = read_csv_table(options.data, options.target)
        data = read_training_data(table, model, categorical, columns)
        print_text(f"{model.objective}: {len(data.X):,} rows, {data.X.shape[1]} features")
        with track_progress(len(model.rounds)) as report_progress:
            violation = find_violation(plan, data, report_progress)
    except (Unsupported, ValueError, TypeError) as error:  # A dialect rejects with the last two.
        print_text(f"cannot be decided: {error}")
        return 2
    if violation is not None:
        print_text(f"violation: {violation}\n{VIOLATION_HINT}")
        return 1
    trees = [tree for trees in model.rounds for tree in trees]
    leaf_count = sum(len(tree.get_leaf_values()) for tree in trees)
    print_text(
        f"verified: {len(model.rounds):,} rounds, {leaf_count - len(trees):,} splits and "
        f"{leaf_count:,} leaves"
    )
    for unverified in list_unverified_properties(plan):
        print_text(f"not checked: {unverified}")
    return 0


def read_model(path: Path) -> ImportedBooster:
    try:
        model = boostref.import_model(path)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise UsageError(str(error)) from None
    if not model.rounds:
        raise UsageError(f"{path}: the model has no trees")
    return model


def read_params(path: Path) -> dict[str, Any]:
    try:
        params = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: invalid JSON: {error}") from None
    if not isinstance(params, dict):
        raise UsageError(f"{path}: expected a JSON object of parameters")
    return params


@contextmanager
def track_progress(round_count: int) -> Iterator[Callable[[int], None]]:
    """Show a progress bar on a terminal, and otherwise write a line to standard error at times."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as progress:
            task = progress.add_task("replaying", total=round_count)
            yield lambda round_number: progress.update(task, completed=round_number)
        return
    last_time = time.monotonic()

    def log_progress(round_number: int) -> None:
        nonlocal last_time
        if time.monotonic() - last_time >= LOG_INTERVAL_SECONDS:
            last_time = time.monotonic()
            print(f"round {round_number} of {round_count}", file=sys.stderr, flush=True)

    yield log_progress


def print_text(text: str) -> None:
    print(escape_control_characters(text), flush=True)
