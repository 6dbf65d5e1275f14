"""Tests of the public `audit` function on trained models."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest

import boostref
from boostcheck.datasets.generator import generate_problem
from boostcheck.datasets.penguins import load_penguins
from boostcheck.errors import Unsupported
from boostcheck.referee import audit, histogram_scoring

X, Y = [[1], [2], [3], [4]], [0, 0, 6, 6]
STUMP_PARAMS = {"init": "zero", "n_estimators": 1, "learning_rate": 1.0, "max_depth": 1}


def make_stump(threshold, left, right):
    split = {"feature": 0, "threshold": threshold, "left": 1, "right": 2}
    return {"start": [0.0], "rounds": [[[split, {"value": left}, {"value": right}]]]}


def test_audit_reports_incorrect_leaf_with_formula():
    assert audit(make_stump(2.5, 0, 4), X, Y, "newton_boosting", **STUMP_PARAMS)
    result = audit(make_stump(2.5, 0, 6), X, Y, "newton_boosting", **STUMP_PARAMS)
    assert not result
    assert str(result).splitlines()[:2] == [
        "newton.leaf-value: round 1, node 2: the leaf of rows 2, 3 is 6, not 4",
        "  expected 12 / (2 + 1) = 4",
    ]


def test_audit_reports_suboptimal_split_with_best_split():
    violation = audit(make_stump(1.5, 0, 4), X, Y, "gradient_boosting", **STUMP_PARAMS).finding
    assert (violation.clause, violation.round, violation.node) == ("tree.best-split", 1, 0)
    assert "has gain 12 " in violation.lines[0]
    assert "x[0] <= 2 has gain 36 " in violation.lines[1]


@pytest.mark.parametrize("tree", [make_stump(1.5, 0, 3), make_stump(2.5, 3, 0)])
def test_audit_accepts_each_tied_split(tree):
    assert audit(tree, [[1], [2], [3]], [0, 6, 0], "gradient_boosting", **STUMP_PARAMS)


@pytest.mark.parametrize(
    ("algorithm", "target", "params"),
    [
        ("decision_tree", "species", {"task": "classification"}),
        ("adaboost", "sex", {"n_estimators": 8}),
        ("gradient_boosting", "body_mass_g", {"loss": "huber", "n_estimators": 3}),
        ("newton_boosting", "species", {"loss": "log_loss", "n_estimators": 2}),
        ("histogram_boosting", "body_mass_g", {"max_bins": 16, "n_estimators": 3}),
        ("ordered_boosting", "sex", {"loss": "log_loss", "max_bins": 16, "n_estimators": 2}),
    ],
)
def test_audit_accepts_reference_with_default_parameters(algorithm, target, params):
    problem = load_penguins(target)
    labels = [f"class {label}" for label in problem.y] if problem.is_classification else problem.y
    model = getattr(boostref, algorithm)(problem.X, labels, **params)
    result = audit(model, problem.X, labels, algorithm, **params)
    assert result, result
    assert result.split_count >= 8


@pytest.mark.parametrize(
    ("algorithm", "training_params", "audit_params", "clause"),
    [
        ("decision_tree", {"max_depth": 3}, {"max_depth": 2}, "tree.max-depth"),
        ("decision_tree", {"max_depth": 2}, {"max_depth": 3}, "tree.keeps-splitting"),
        ("decision_tree", {"max_depth": 3}, {"max_leaf_nodes": 8}, "tree.leaf-wise"),
        ("decision_tree", {"max_leaf_nodes": 6}, {"max_leaf_nodes": 5}, "tree.leaf-wise"),
        ("decision_tree", {}, {"min_samples_leaf": 3}, "tree.min-samples-leaf"),
        ("gradient_boosting", {"init": "zero"}, {}, "boosting.start"),
        ("gradient_boosting", {"n_estimators": 3}, {}, "boosting.rounds"),
        ("gradient_boosting", {"n_estimators": 1}, {}, "tree.keeps-splitting"),
        ("gradient_boosting", {"learning_rate": 0.100001}, {}, "gradient.leaf-value"),
        ("newton_boosting", {"gamma": 2.0}, {"gamma": 20.0}, "newton.gamma"),
        ("newton_boosting", {}, {"min_child_weight": 5.0}, "newton.min-child-weight"),
        ("ordered_boosting", {"max_depth": 2}, {"max_depth": 3}, "tree.keeps-splitting"),
        ("ordered_boosting", {"max_depth": 3}, {"max_depth": 2}, "tree.max-depth"),
        ("ordered_boosting", {"random_strength": 9.0}, {}, "ordered.symmetric"),
        ("adaboost", {"learning_rate": 0.9}, {}, "adaboost.alpha"),
        ("adaboost", {"sample_weight": np.arange(41) % 7}, {}, "adaboost.stump"),
    ],
)
def test_audit_detects_parameter_mismatch(algorithm, training_params, audit_params, clause):
    problem = generate_problem(3, class_count=2 * (algorithm == "adaboost"))
    rounds = {} if algorithm == "decision_tree" else {"n_estimators": 2}
    model = getattr(boostref, algorithm)(problem.X, problem.y, **rounds | training_params)
    result = audit(model, problem.X, problem.y, algorithm, **rounds | audit_params)
    assert result.finding.clause == clause, result


def test_conventions_and_exemptions_apply_only_when_requested():
    params = {"n_estimators": 1, "learning_rate": 1.0, "max_depth": 1}
    zero_base_model = make_stump(2.5, 0, 6)
    assert not audit(zero_base_model, X, Y, "gradient_boosting", **params)
    conventions = {"start": ["best_constant", "zero"]}
    assert audit(zero_base_model, X, Y, "gradient_boosting", conventions=conventions, **params)

    dataset = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 2, 12, 10]
    depth_two_params = STUMP_PARAMS | {"max_depth": 2}
    assert not audit(make_stump(0.5, 1, 11), *dataset, "gradient_boosting", **depth_two_params)
    assert audit(
        make_stump(0.5, 1, 11),
        *dataset,
        "gradient_boosting",
        excuse="abandons-features",
        **depth_two_params,
    )


def test_min_child_weight_limits_hessian_sum_under_variance_score():
    """Each child has a weight sum of 2 but a hessian sum of 1/2."""
    unsplit = {"start": [0.0], "rounds": [[[{"value": 0.0}]]]}
    params = STUMP_PARAMS | {"loss": "log_loss", "conventions": {"split_score": "variance"}}
    assert audit(unsplit, X, [0, 0, 1, 1], "newton_boosting", min_child_weight=0.6, **params)
    assert not audit(unsplit, X, [0, 0, 1, 1], "newton_boosting", min_child_weight=0.4, **params)


def test_audit_detects_mismatch_between_trees_and_predictions():
    model = SimpleNamespace(
        export_trees=lambda: make_stump(2.5, 0, 6), predict_raw=lambda X: [0, 0, 0, 6]
    )
    assert (
        audit(model, X, Y, "gradient_boosting", **STUMP_PARAMS).finding.clause == "tree.prediction"
    )


@pytest.mark.parametrize(
    ("mutate", "message"),
    [
        (lambda model: model["rounds"][0][0][0].update(feature=3), "feature 3, but X has 1"),
        (lambda model: model["rounds"][0][0][1].update(value=[1, 2]), "not a scalar"),
        (lambda model: model["rounds"][0].append([{"value": 0}]), "2 trees, expected 1"),
        (lambda model: model["start"].append(0), "2 base scores"),
        (lambda model: model["rounds"][0][0][0].update(threshold=9), "empty child"),
    ],
)
def test_audit_detects_trees_inconsistent_with_dataset(mutate, message):
    model = copy.deepcopy(make_stump(2.5, 0, 6))
    mutate(model)
    assert message in str(audit(model, X, Y, "gradient_boosting", **STUMP_PARAMS))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"algorithm": "gradient_bosting"}, ValueError, "mean 'gradient_boosting'"),
        ({"max_dept": 2}, ValueError, "mean 'max_depth'"),
        ({"learning_rate": -1}, ValueError, "learning_rate must be"),
        ({"conventions": {"precision": "float16"}}, ValueError, "option of precision"),
        ({"conventions": {"precison": "float32"}}, ValueError, "mean 'precision'"),
        ({"excuse": ["anything"]}, ValueError, "abandons-features"),
        ({"model": {"rounds": []}}, ValueError, "start"),
        ({"y": [1, 2]}, ValueError, "y"),
        ({"X": X * 4, "y": Y * 4, "subsample": 0.5, "init": "zero"}, Unsupported, "at most 12"),
    ],
)
def test_audit_rejects_invalid_arguments(arguments, error, message):
    default_arguments = {
        "model": make_stump(2.5, 0, 6),
        "X": X,
        "y": Y,
        "algorithm": "gradient_boosting",
    }
    with pytest.raises(error, match=message):
        audit(**default_arguments | arguments)


@pytest.mark.parametrize("name", ["diabetes", "breast_cancer", "wine"])
def test_audit_accepts_scikit_learn_on_bundled_datasets(name):
    datasets = pytest.importorskip("sklearn.datasets")
    from boostcheck.adapters import sklearn

    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    params = {
        "loss": "quantile" if name == "diabetes" else "log_loss",
        "alpha": 0.3,
        "init": "zero",
        "n_estimators": 8 if name == "diabetes" else 2,
        "learning_rate": 0.7,
        "max_depth": 3,
        "max_leaf_nodes": None,
        "min_samples_leaf": 10,
        "subsample": 1.0,
        "sample_weight": np.random.RandomState(0).uniform(0.5, 2, len(y)),
        "random_state": 0,
    }
    result = audit(sklearn.gradient_boosting(X, y, **params), X, y, "gradient_boosting", **params)
    assert result, result
    assert result.split_count >= 10


@pytest.mark.parametrize(
    ("params", "other_params"),
    [
        ({"loss": "tweedie", "tweedie_variance_power": 1.25}, {"tweedie_variance_power": 1.75}),
        ({"loss": "poisson", "offset": [0.5, 0, -1, 0, 1, 0]}, {"offset": None}),
        ({"loss": "log_loss", "class_weight": "balanced"}, {"class_weight": {1: 3.0}}),
        ({"monotonic_cst": {0: 1}}, {"monotonic_cst": [-1]}),
    ],
)
def test_audit_uses_opt_in_parameters(params, other_params):
    X, y = [[1], [2], [3], [4], [5], [6]], [1, 0, 0, 1, 1, 1]
    params = params | {"n_estimators": 2, "max_depth": 2}
    model = boostref.newton_boosting(X, y, **params)
    assert audit(model, X, y, "newton_boosting", **params)
    assert not audit(model, X, y, "newton_boosting", **params | other_params)


@pytest.mark.parametrize("algorithm", ["gradient_boosting", "newton_boosting"])
@pytest.mark.parametrize("min_row_count", [0, histogram_scoring.MIN_ROW_COUNT])
def test_only_regularized_boosters_must_split_missing_from_present_values(
    algorithm, min_row_count, monkeypatch
):
    monkeypatch.setattr(histogram_scoring, "MIN_ROW_COUNT", min_row_count)
    params = STUMP_PARAMS | ({"reg_lambda": 0.0} if algorithm == "newton_boosting" else {})
    X_with_missing, y = [[1], [2], [np.nan], [np.nan]], [0, 1.5, 6, 6]
    assert audit(make_stump(np.inf, 0.75, 6), X_with_missing, y, algorithm, **params)
    result = audit(make_stump(1.5, 0, 4.5), X_with_missing, y, algorithm, **params)
    assert bool(result) == (algorithm == "gradient_boosting")
