"""A size past its limit is rejected, and below the limit the cost follows the data."""

import tracemalloc
from functools import partial

import pytest

import boostref
from boostref.algorithms.catboost import permutations, uniform_grid
from boostref.dialects import catboost, lightgbm, xgboost
from tests.reference.validation.algorithms import CLASSIFIERS, parametrize_by_name

BILLION = 10**9
X = [[row % 7, row * 37 % 100] for row in range(100)]
Y = [int(row % 7 in (2, 5)) for row in range(100)]

fit_ordered = partial(boostref.ordered_boosting, n_estimators=3)


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        *[
            (name, "n_estimators", BILLION)
            for name in boostref.__all__
            if name.endswith("_boosting") or name in ("adaboost", "bagging", "random_forest")
        ],
        ("gradient_boosting", "n_estimators", 1_000_001),
        ("gradient_boosting", "max_depth", 10**400),
        ("histogram_boosting", "max_bins", 2**31),
        ("ordered_boosting", "n_permutations", 1001),
        ("grid_stump", "n_steps", 100_001),
        ("stacking", "cv", BILLION),
        ("k_nearest_neighbours", "n_neighbors", BILLION),
    ],
    ids=lambda value: str(value)[:20],
)
def test_parameter_above_limit_is_rejected(name, parameter, value):
    with pytest.raises(ValueError, match=parameter):
        getattr(boostref, name)(X, Y, **{parameter: value})


@pytest.mark.parametrize(
    ("dialect", "params", "rounds", "message"),
    [
        *[(dialect, {}, BILLION, "rounds") for dialect in (catboost, lightgbm, xgboost)],
        (lightgbm, {"objective": "multiclass", "num_class": BILLION}, 1, "num_class"),
        (xgboost, {"objective": "multi:softprob", "num_class": BILLION}, 1, "num_class"),
        (catboost, {"permutation_count": BILLION}, 1, "permutation_count"),
        (catboost, {"leaf_estimation_iterations": BILLION}, 1, "leaf_estimation_iterations"),
        (catboost, {"depth": BILLION}, 1, "depth"),
    ],
)
def test_dialect_parameter_above_limit_is_rejected(dialect, params, rounds, message):
    with pytest.raises(ValueError, match=f"{message} must be"):
        dialect.train(params, X, Y, rounds=rounds)


def test_bootstrap_sample_size_above_limit_is_rejected():
    with pytest.raises(ValueError, match="n_rows must be an integer from 1 to 100,000,000"):
        boostref.bootstrap_sample(BILLION)


@parametrize_by_name("fit", CLASSIFIERS)
def test_class_count_above_limit_is_rejected(fit):
    with pytest.raises(ValueError, match="y has 3,000 classes, and the limit is 2,000"):
        fit([[row] for row in range(3000)], range(3000))


def test_maximum_sizes_are_accepted():
    assert len(boostref.naive_bayes([[row] for row in range(2000)], range(2000)).classes) == 2000
    assert len(boostref.adaboost([[0], [1]], [0, 1], n_estimators=1_000_000).estimators) == 1


@parametrize_by_name(
    "fit",
    {
        "ordered": partial(fit_ordered, max_bins=BILLION),
        "ordered statistics": partial(fit_ordered, max_bins=BILLION, categorical=[0]),
        "ordered with noise": partial(
            fit_ordered, max_bins=BILLION, categorical=[0], mode="ordered", random_strength=1.0
        ),
        "ordered depth": partial(
            fit_ordered, max_depth=BILLION, max_combination=BILLION, categorical=[0]
        ),
        "histogram": partial(
            boostref.histogram_boosting, n_estimators=2, max_bins=BILLION, max_leaf_nodes=BILLION
        ),
        "newton": partial(
            boostref.newton_boosting, n_estimators=2, max_bins=BILLION, split_search="per_node"
        ),
        "lightgbm": partial(lightgbm.train, {"max_bin": BILLION}, rounds=2),
        "xgboost hist": partial(xgboost.train, {"max_bin": BILLION}, rounds=2),
        "xgboost approx": partial(
            xgboost.train, {"max_bin": BILLION, "tree_method": "approx"}, rounds=2
        ),
    },
)
@pytest.mark.slow
def test_peak_memory_is_independent_of_size_limits(fit):
    tracemalloc.start()
    try:
        predictions = fit(X, Y).predict(X)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 5_000_000
    assert predictions[2] > predictions[0]


@pytest.mark.parametrize("mode", ["plain", "ordered"])
def test_dropping_empty_bins_does_not_change_the_trees(mode, monkeypatch):
    fit = partial(fit_ordered, X, Y, max_bins=3000, categorical=[0], mode=mode)
    sparse_model = fit()
    for module in (permutations, uniform_grid):
        monkeypatch.setattr(module, "MAX_DENSE_BINS", 3000)
    assert sparse_model.derived_features
    assert sparse_model.rounds == fit().rounds
