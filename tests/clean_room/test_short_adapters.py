"""Adapters that declare few parameters get no false positive, and their faults are detected."""

from functools import partial
from itertools import takewhile
from types import SimpleNamespace

import numpy as np
import pytest

import boostref
from boostcheck.implementation.connection import Implementation
from boostcheck.probing.undeclared_parameters import create_probed_estimator
from tests.support.cases import assert_case_fails, assert_no_case_fails, run_cases

pytestmark = pytest.mark.slow

fit_exact = partial(boostref.newton_boosting, reg_lambda=0)
fit_ordered = partial(boostref.ordered_boosting, reg_lambda=0, mode="ordered")


def make_implementation(algorithm, train_model):
    """Return an implementation that declares three parameters and returns only raw scores."""

    def fit_model(X, y, *, n_estimators, max_depth, learning_rate):
        model = train_model(
            X, y, n_estimators=n_estimators, max_depth=max_depth, learning_rate=learning_rate
        )
        return getattr(model, "predict_raw", model)

    return Implementation.from_adapter(SimpleNamespace(**{algorithm: fit_model}))


def fit_binned_model(compute_thresholds, X, y, **params):
    if not np.isfinite(X).all():
        raise ValueError("X must be finite; it contains NaN or infinity")
    thresholds = [compute_thresholds(column) for column in X.T]

    def compute_bin_indices(rows):
        return np.column_stack(list(map(np.searchsorted, thresholds, rows.T)))

    model = fit_exact(compute_bin_indices(X), y, **params)
    return lambda rows: model.predict_raw(compute_bin_indices(rows))


@pytest.mark.parametrize("split_score", ["l2", "cosine"])
def test_undeclared_ordered_mode_is_detected(split_score):
    train_model = partial(fit_ordered, split_score=split_score)
    implementation = make_implementation("ordered_boosting", train_model)
    assert_no_case_fails(implementation, "ordered_boosting", min_pass_count=10)
    assert implementation.conventions["ordered_boosting"]["fixed mode"] == "ordered"


@pytest.mark.parametrize("name", ["n_estimators", "max_depth", "learning_rate"])
def test_halved_parameter_is_detected_in_ordered_mode(name):
    def train_model(X, y, **params):
        halved = params[name] / 2 if name == "learning_rate" else max(1, params[name] // 2)
        return fit_ordered(X, y, **params | {name: halved})

    implementation = make_implementation("ordered_boosting", train_model)
    assert_case_fails(
        implementation, "ordered_boosting", "ordered.final-leaves/ordered-clear-levels"
    )


@pytest.mark.parametrize("random_strength", [0.0, 1000.0])
def test_plain_mode_is_not_detected_as_ordered(random_strength):
    train_model = partial(fit_ordered, mode="plain", random_strength=random_strength)
    implementation = make_implementation("ordered_boosting", train_model)
    assert create_probed_estimator(implementation, "ordered_boosting").supports_value(
        "mode", "plain"
    )


@pytest.mark.parametrize("bin_count", [32, 255])
@pytest.mark.parametrize("spacing", ["width", "rank"])
def test_undeclared_bins_are_detected(spacing, bin_count):
    def compute_thresholds(column):
        fractions = np.arange(1, bin_count) / bin_count
        if spacing == "width":
            return column.min() + fractions * np.ptp(column)
        return np.quantile(column, fractions)

    train_model = partial(fit_binned_model, compute_thresholds)
    implementation = make_implementation("histogram_boosting", train_model)
    assert_no_case_fails(implementation, "histogram_boosting", min_pass_count=40)
    bins = implementation.capabilities["histogram_boosting"].fixed_bins
    assert 0.75 * bin_count <= bins.count <= bin_count
    assert (bins.merges_close, bins.merges_rare) == (spacing == "width", spacing == "rank")


def test_skipped_thresholds_are_not_detected_as_bins():
    train_model = partial(fit_binned_model, lambda column: np.unique(column)[::2])
    implementation = make_implementation("histogram_boosting", train_model)
    estimator = create_probed_estimator(implementation, "histogram_boosting")
    assert estimator.capabilities.fixed_bins is None


@pytest.mark.parametrize(
    ("name", "value"), [("reg_lambda", 0.5), ("reg_lambda", 3), ("min_samples_leaf", 20)]
)
def test_undeclared_parameter_fails_exactly_one_smoke_test(name, value):
    implementation = make_implementation("newton_boosting", partial(fit_exact, **{name: value}))
    results = run_cases(implementation, "newton_boosting")
    smoke_results = takewhile(lambda result: result.is_smoke_test, results)
    assert [result.message for result in smoke_results if result.verdict.is_failure] == [
        f"the model behaves as if {name} were {value}, but the adapter does not declare it"
    ]


@pytest.mark.parametrize("max_depth", [1, 4])
def test_bagging_with_shallow_trees_passes(max_depth):
    def fit_bagging(X, y, *, task, n_estimators, random_state):
        learner = partial(boostref.decision_tree, max_depth=max_depth)
        return boostref.bagging(
            X, y, task=task, n_estimators=n_estimators, random_state=random_state, learner=learner
        )

    implementation = Implementation.from_adapter(SimpleNamespace(bagging=fit_bagging))
    assert_no_case_fails(implementation, "bagging", min_pass_count=8)


def test_feature_combinations_pass_without_a_declared_parameter():
    def fit_model(X, y, *, max_depth, reg_lambda, categorical):
        params = {"max_depth": max_depth, "reg_lambda": reg_lambda, "categorical": categorical}
        return boostref.ordered_boosting(X, y, n_estimators=1, learning_rate=1, **params)

    implementation = Implementation.from_adapter(SimpleNamespace(ordered_boosting=fit_model))
    assert_no_case_fails(implementation, "ordered_boosting", min_pass_count=40)
