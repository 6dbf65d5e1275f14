"""Property: a table gives the same predictions in every container, for every model kind."""

import inspect
import random
from functools import partial

import numpy as np
import pytest

import boostref
from tests.reference.validation.algorithms import (
    ALL_MODELS,
    REGRESSORS,
    fit_exact_histogram,
    make_composite_models,
    parametrize_by_name,
)
from tests.reference.validation.containers import CONTAINERS, NAMED_CONTAINERS, make_rows

ROW_COUNT = 24
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))]
CATEGORICAL_MODELS = {
    "histogram_boosting": partial(fit_exact_histogram, categorical=[0, 1]),
    "ordered_boosting": partial(REGRESSORS["ordered_boosting"], categorical=[0, 1]),
    **make_composite_models(partial(fit_exact_histogram, categorical=[0, 1])),
}


def is_masked_table_rejected(fit, X):
    """LightGBM and CatBoost ignore a mask, so their dialects reject masked entries."""
    is_masked = isinstance(X, np.ma.MaskedArray) and np.ma.getmaskarray(X).any()
    return is_masked and fit in (REGRESSORS["lightgbm"], REGRESSORS["catboost"])


def generate_numeric_columns(rng):
    return {
        "count": [rng.randrange(6) for _ in range(ROW_COUNT)],
        "size": [rng.gauss(0, 3) for _ in range(ROW_COUNT)],
        "flag": [rng.random() < 0.5 for _ in range(ROW_COUNT)],
    }


def generate_incomplete_columns(rng):
    columns = generate_numeric_columns(rng)
    for values in columns.values():
        values[rng.randrange(ROW_COUNT)] = None
    return columns


def generate_categorical_columns(rng):
    return {
        "id": [2**60 + rng.randrange(4) for _ in range(ROW_COUNT)],
        "color": [rng.choice(["red", "green", "blue", None]) for _ in range(ROW_COUNT)],
        "size": [rng.gauss(0, 3) for _ in range(ROW_COUNT)],
    }


def generate_targets(rng, columns):
    """Return 0 and 1 equally often, determined mostly by the first column."""
    first_column = next(iter(columns.values()))
    order = sorted(
        range(ROW_COUNT), key=lambda row: (first_column[row] or 0) % 8 + rng.gauss(0, 0.3)
    )
    return [int(order.index(row) >= ROW_COUNT // 2) for row in range(ROW_COUNT)]


def shuffle_and_add_columns(rng, columns):
    items = [*columns.items(), ("unused", ["text"] * ROW_COUNT)]
    rng.shuffle(items)
    return dict(items)


def compute_outputs(model, X):
    method_names = [name for name in ("predict", "predict_raw") if hasattr(model, name)]
    return [getattr(model, name)(X).tolist() for name in method_names]


def assert_container_equivalence(fit, generate_columns, rng):
    training_columns, query_columns = generate_columns(rng), generate_columns(rng)
    y = generate_targets(rng, training_columns)
    expected = compute_outputs(fit(make_rows(training_columns), y), make_rows(query_columns))
    assert len(set(expected[0])) > 1, "constant predictions would hide a misread column"
    for training_name, make_training_table in CONTAINERS.items():
        X = make_training_table(training_columns)
        if is_masked_table_rejected(fit, X):
            with pytest.raises(ValueError, match="masked entries"):
                fit(X, y)
            continue
        model = fit(X, y)
        for query_name in [training_name, *rng.sample(list(CONTAINERS), 2)]:
            columns = query_columns
            if training_name in NAMED_CONTAINERS and query_name in NAMED_CONTAINERS:
                columns = shuffle_and_add_columns(rng, columns)
                if fit is REGRESSORS["lightgbm"]:  # The library matches columns by index.
                    with pytest.raises(ValueError, match="in that order"):
                        model.predict(CONTAINERS[query_name](columns))
                    columns = query_columns
            queries = CONTAINERS[query_name](columns)
            if is_masked_table_rejected(fit, queries):
                with pytest.raises(ValueError, match="masked entries"):
                    model.predict(queries)
                continue
            actual = compute_outputs(model, queries)
            assert actual == expected, f"fitted on {training_name}, predicted on {query_name}"


# scikit-learn warns if only one of the two tables has names.
pytestmark = pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")


@pytest.mark.parametrize("seed", SEEDS)
@parametrize_by_name("fit", ALL_MODELS)
def test_numeric_table_is_container_invariant(fit, seed):
    assert_container_equivalence(fit, generate_numeric_columns, random.Random(seed))


@pytest.mark.parametrize("seed", SEEDS)
@parametrize_by_name("fit", CATEGORICAL_MODELS)
def test_categorical_table_is_container_invariant(fit, seed):
    assert_container_equivalence(fit, generate_categorical_columns, random.Random(seed))


@pytest.mark.parametrize("seed", SEEDS)
@parametrize_by_name("fit", ALL_MODELS)
@pytest.mark.slow
def test_missing_values_are_read_or_rejected_in_every_container(fit, seed):
    columns = generate_incomplete_columns(random.Random(seed))
    y = generate_targets(random.Random(seed), columns)
    try:
        fit(make_rows(columns), y)
    except ValueError:
        for make_table in CONTAINERS.values():
            with pytest.raises(ValueError, match="has missing values"):
                fit(make_table(columns), y)
    else:
        assert_container_equivalence(fit, generate_incomplete_columns, random.Random(seed))


@parametrize_by_name("fit", ALL_MODELS)
def test_absent_column_is_rejected_by_name(fit):
    rng = random.Random(0)
    columns = generate_numeric_columns(rng)
    model = fit(NAMED_CONTAINERS["polars"](columns), generate_targets(rng, columns))
    columns["renamed"] = columns.pop("size")
    for make_table in NAMED_CONTAINERS.values():
        with pytest.raises(ValueError, match=r"X lacks the columns \['size'\]"):
            model.predict(make_table(columns))


def test_every_public_algorithm_is_covered():
    functions = filter(inspect.isfunction, (getattr(boostref, name) for name in boostref.__all__))
    algorithm_names = {
        function.__name__
        for function in functions
        if list(inspect.signature(function).parameters)[:2] == ["X", "y"]
    }
    assert algorithm_names - {name.split()[0] for name in ALL_MODELS} == set()
