"""No model that ignores its targets passes, and no correct one fails, under any declaration."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import boostref
from boostcheck.contract import ALGORITHMS
from boostcheck.contract.algorithms import BOOSTERS
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.evidence import is_informative
from boostcheck.reports.evidence import EVIDENCE_CASE_MARKER
from boostcheck.runner.results import Conclusion, Verdict
from tests.support.cases import assert_case_fails, list_cases, run_case_by_id, run_cases
from tests.support.declarations import (
    FAKE_LEARNERS,
    Declaration,
    fit_reference,
    generate_declaration,
    make_implementation,
    run_until_failure,
)

TRAINING_ALGORITHMS = [name for name in ALGORITHMS if name != "import_model"]
FIXED_ROUNDS = Declaration(
    "gradient_boosting",
    [],
    {"n_estimators": 100, "learning_rate": 0.1, "max_depth": 3},
    {},
    ("predict_raw",),
)


def run_evidence_cases(declaration, fit_model=fit_reference):
    implementation, algorithm = make_implementation(declaration, fit_model), declaration.algorithm
    return [
        run_case_by_id(implementation, algorithm, case.id)
        for case in list_cases()
        if algorithm in case.algorithms and EVIDENCE_CASE_MARKER in case.id
    ]


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("algorithm", TRAINING_ALGORITHMS)
def test_fake_models_do_not_exit_with_status_0(algorithm, seed):
    declaration = generate_declaration(algorithm, seed)
    for fit_model in FAKE_LEARNERS:
        run = run_until_failure(make_implementation(declaration, fit_model), algorithm)
        assert run.exit_status in (1, 2), (fit_model.__name__, declaration)


@pytest.mark.parametrize("algorithm", TRAINING_ALGORITHMS)
def test_reference_is_not_failed_and_gives_evidence(algorithm):
    runs = [run_evidence_cases(generate_declaration(algorithm, seed)) for seed in range(3)]
    results = [result for run in runs for result in run]
    assert [result.message for result in results if result.verdict.is_failure] == []
    assert any(result.is_evidence for result in results)


@pytest.mark.parametrize(
    ("algorithm", "keyword", "fixed", "case_id"),
    [
        ("stacking", "folds", {"cv": 5, "learners": ["nearest"]}, "stacking.out-of-fold/opposite"),
        ("gradient_boosting", "loss", {"min_samples_leaf": 5}, "loss.binary-log-loss/saturated"),
        ("newton_boosting", "loss", {"gamma": 9, "learning_rate": 0.1}, "boosting.rounds/loss-bar"),
    ],
)
def test_case_that_a_fixed_value_invalidates_is_unsupported(algorithm, keyword, fixed, case_id):
    declaration = Declaration(
        algorithm, [keyword, "n_estimators"], fixed, {}, ("predict_raw", "predict")
    )
    if algorithm == "stacking":
        declaration.keywords.remove("n_estimators")
    [result] = run_cases(make_implementation(declaration), algorithm, case_id)
    assert result.verdict is Verdict.UNSUPPORTED


@pytest.mark.parametrize("algorithm", BOOSTERS)
def test_labels_with_fixed_rounds_and_sampling_give_evidence(algorithm):
    fixed = {"loss": "log_loss", "n_estimators": 20, "learning_rate": 0.3, "subsample": 0.8}
    results = run_evidence_cases(Declaration(algorithm, [], fixed, {}, ("predict",)))
    assert any(result.is_evidence for result in results)


@pytest.mark.slow
@pytest.mark.parametrize("changes", [{}, {"n_estimators": 99}, {"max_depth": 2}], ids=str)
def test_fixed_parameters_are_verified(changes):
    def fit_model(algorithm, X, y, params):
        return fit_reference(algorithm, X, y, params | changes)

    results = run_evidence_cases(FIXED_ROUNDS, fit_model)
    assert any(result.verdict.is_failure for result in results) == bool(changes)


@pytest.mark.slow
def test_correct_but_constant_model_is_inconclusive():
    declaration = replace(FIXED_ROUNDS, fixed={"learning_rate": 1e-12, "n_estimators": 2})
    run = run_until_failure(make_implementation(declaration), declaration.algorithm)
    assert run.conclusion is Conclusion.INCONCLUSIVE
    assert not any(run.classify_clauses().values())


@pytest.mark.parametrize("algorithm", ["voting", "stacking", "blending"])
def test_ensemble_with_its_own_learners_gives_evidence(algorithm):
    def fit_ensemble(X, y):
        learners = [boostref.decision_tree, boostref.linear_regression]
        return getattr(boostref, algorithm)(X, y, learners=learners)

    implementation = Implementation.from_adapter(SimpleNamespace(**{algorithm: fit_ensemble}))
    assert run_until_failure(implementation, algorithm).conclusion is Conclusion.PASSED


def test_forest_that_splits_at_the_median_fails():
    def random_forest(X, y, *, n_estimators):
        sample = np.random.RandomState(0).randint(len(y), size=len(y))
        x, y = X[sample, 0], y[sample]
        threshold = min(np.unique(x)[:-1], key=lambda value: abs(np.mean(x <= value) - 0.5))
        means = y[x <= threshold].mean(), y[x > threshold].mean()
        return lambda rows: np.where(rows[:, 0] <= threshold, *means)

    adapter = SimpleNamespace(
        random_forest=random_forest, FIXED={"random_forest": {"max_depth": 1}}
    )
    case_id = "forest.trees/split-criterion-regression"
    assert_case_fails(Implementation.from_adapter(adapter), "random_forest", case_id)


@pytest.mark.parametrize(
    ("predictions", "tolerance", "expected"),
    [
        ([0, 1] * 10, 0.1, True),
        ([0, 1], 0.1, False),
        ([3] * 20, 0, False),
        ([0, 1] * 10, 0.5, False),
    ],
)
def test_trivial_comparison_is_not_informative(predictions, tolerance, expected):
    assert is_informative(predictions, tolerance) == expected
