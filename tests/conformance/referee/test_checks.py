"""Each case that uses the referee or a property detects the mutant that it targets."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

import boostref
from boostcheck.assertions.binomial import compute_binomial_range
from boostcheck.assertions.equivalence import assert_models_equivalent
from boostcheck.datasets.generator import generate_problem
from boostcheck.diagnosis.patching import PatchedTransport
from boostcheck.diagnosis.registry import MUTANTS
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.conventions import detect_all_conventions
from boostcheck.probing.undeclared_parameters import create_probed_estimator
from boostcheck.runner.replay import replay_failure
from tests.support.cases import assert_case_fails, assert_case_passes, get_cases
from tests.support.patched_reference import (
    FULL,
    PREDICTIONS,
    make_adapter,
    make_implementation,
    patch_arguments,
)

GRADIENT = "gradient_boosting"
REPLAY_CASE_IDS = [case_id for case_id in get_cases() if "/replay" in case_id]
WEIGHTS = "sample_weight = numpy.ones(len(y)) if sample_weight is None else sample_weight\n"
UPWEIGHT_ODD_ROWS = WEIGHTS + "sample_weight = sample_weight * (1 + 3 * (numpy.arange(len(y)) % 2))"

# (case id, mutant name, message pattern)
MUTANT_CASES = [
    ("data.weights/equal-repeated-rows", "weights are applied twice", "repeating"),
    (
        "data.feature-order/row-order-of-classes",
        "classes are numbered in order of first appearance",
        "order of the rows",
    ),
    (
        "data.feature-order/column-order",
        "the first feature is never searched",
        "maximum gain|columns",
    ),
    ("data.feature-order/increasing-change", "thresholds are rounded to 3 decimals", "dividing"),
    ("tree.prediction/any-batch", "each batch is shifted by its own column minimums", "batch"),
    ("tree.prediction/no-state-between-fits", "all models share one list of trees", "second model"),
    (
        "tree.prediction/beyond-the-training-range",
        "feature values above 10000 are 0 in prediction",
        "clipped to the training range",
    ),
    ("tree.prediction/exported-trees", "exported thresholds are rounded to float32", "exported"),
    (
        "tree.prediction/exported-trees-of-classes",
        "exported base scores are rounded to 2 decimals",
        "exported",
    ),
    *(
        (f"boosting.staged/{name}", "each stage is yielded before its round is added", "stage 1")
        for name in ("equals-shorter-fits", "three-classes")
    ),
    ("boosting.link/logistic", "predict_proba is the sigmoid of twice the score", "probabilities"),
    ("boosting.link/softmax", "multiclass probabilities are normalized sigmoids", "probabilities"),
    ("boosting.link/regression", "predict rounds regression outputs to 2 decimals", "raw score"),
    (
        "boosting.link/label-of-two-classes",
        "predict thresholds the raw score at 0.5, not at 0",
        "label",
    ),
    ("boosting.link/label-of-three-classes", "predict never returns the last class", "label"),
    (
        "boosting.seed/same-seed-same-model",
        "a random_state of 0 is treated as no seed",
        "random_state=0",
    ),
    (
        "boosting.subsample/a-quarter-of-the-rows",
        "subsample is the fraction of rows excluded, not included",
        "samples 48 of 64",
    ),
    ("boosting.subsample/a-quarter-of-the-rows", "every round samples the same rows", "resampled"),
    (
        "boosting.subsample/three-quarters-of-the-rows",
        "subsample never selects the last row",
        "row 63 is in 0",
    ),
    (
        "tree.threshold/infinity",
        "an infinite feature value cannot be separated from the finite ones",
        "partitioned",
    ),
    ("tree.threshold/midpoint-overflow", "the midpoint overflows float32", "partitioned"),
    (
        "tree.threshold/midpoint-overflow-in-float64",
        "the midpoint overflows float32",
        "partitioned",
    ),
    (
        "tree.threshold/adjacent-floats",
        "feature values above 10000 are 0 in prediction",
        "partitioned",
    ),
    (
        "tree.threshold/no-feature-varies",
        "a split is scored between equal feature values",
        "empty child",
    ),
    (
        "tree.best-split/constant-columns",
        "a feature with no valid split ends the loop over features",
        "is not split",
    ),
    ("tree.prediction/one-row", "the raw score of a single row is a scalar", "shape"),
    (
        "loss.binary-log-loss/saturated-probabilities",
        "raw scores are recomputed as the log odds of saturated probabilities",
        "NaN or infinity",
    ),
]

# (case id, statements that reassign arguments, access level, message pattern)
ARGUMENT_CASES = [
    (
        "data.zero-weight/adds-to-no-sum",
        WEIGHTS + "sample_weight = sample_weight + 1e-3 * (sample_weight == 0)",
        FULL,
        "sample_weight 0",
    ),
    ("data.feature-order/row-order", UPWEIGHT_ODD_ROWS, FULL, "base score"),
    ("boosting.seed/idle-without-sampling", "subsample = 0.9", FULL, "round 1"),
    ("boosting.subsample/a-quarter-of-the-rows", "random_state = 0", FULL, "sample identical rows"),
    ("boosting.subsample/a-quarter-of-the-rows", "max_depth = 2", FULL, "not the residual"),
    (
        "tree.threshold/no-feature-varies",
        "X = X + numpy.arange(len(y))[:, None]",
        PREDICTIONS,
        "the leaf of 11 rows",
    ),
    ("tree.keeps-splitting/constant-target", "init = 'zero'", PREDICTIONS, "base score"),
    (
        "boosting.start/targets-far-from-zero",
        "y = y.astype(numpy.float32)",
        PREDICTIONS,
        "base score",
    ),
]


@cache
def probe_reference(algorithm, access):
    transport = PatchedTransport(make_adapter(access), ())
    implementation = Implementation(transport)
    detect_all_conventions(create_probed_estimator(implementation, algorithm))
    return implementation, transport


def patch_reference_after_probing(patches, algorithm=GRADIENT, access=FULL):
    """Return the reference, patched after probing so that no fault is detected as a convention."""
    implementation, transport = probe_reference(algorithm, access)
    transport.patches = patches
    return implementation


@pytest.mark.parametrize("case_id", REPLAY_CASE_IDS)
def test_replay_passes_the_reference_and_detects_incorrect_weights_from_predictions(case_id):
    algorithms = get_cases()[case_id].algorithms
    algorithm = algorithms[len(case_id) % len(algorithms)]
    access = FULL if algorithm == "decision_tree" else PREDICTIONS
    patches = patch_arguments(getattr(boostref, algorithm), UPWEIGHT_ODD_ROWS)
    assert_case_passes(patch_reference_after_probing((), algorithm, access), algorithm, case_id)
    assert_case_fails(patch_reference_after_probing(patches, algorithm, access), algorithm, case_id)


@pytest.mark.parametrize(
    ("learner", "stump_option"), [(boostref.stump, "error"), (boostref.grid_stump, "grid")]
)
def test_adaboost_is_verified_from_predicted_labels(learner, stump_option):
    def fit_adaboost(X, y, *, n_estimators):
        model = boostref.adaboost(X, y, n_estimators=n_estimators, learner=learner)
        return SimpleNamespace(predict=model.predict)

    conventions = {"adaboost": {"stump": stump_option}}
    adapter = SimpleNamespace(adaboost=fit_adaboost, CONVENTIONS=conventions)
    case_id = "boosting.rounds/replay-many-rounds"
    assert_case_passes(Implementation.from_adapter(adapter), "adaboost", case_id)
    patches = patch_arguments(boostref.adaboost, UPWEIGHT_ODD_ROWS)
    implementation = Implementation(PatchedTransport(adapter, patches))
    assert_case_fails(implementation, "adaboost", case_id, "labels")


@pytest.mark.parametrize(("case_id", "name", "pattern"), MUTANT_CASES)
def test_case_detects_its_mutant(case_id, name, pattern):
    assert_case_fails(
        patch_reference_after_probing(MUTANTS[name].patches), GRADIENT, case_id, pattern
    )


@pytest.mark.parametrize(("case_id", "statements", "access", "pattern"), ARGUMENT_CASES)
def test_case_detects_an_incorrect_argument(case_id, statements, access, pattern):
    patches = patch_arguments(boostref.gradient_boosting, statements)
    assert_case_fails(
        patch_reference_after_probing(patches, access=access), GRADIENT, case_id, pattern
    )


def test_normalized_weights_are_detected_with_a_penalty():
    statements = "if sample_weight is not None: sample_weight = sample_weight / sample_weight.sum()"
    patches = patch_arguments(boostref.newton_boosting, statements)
    implementation = patch_reference_after_probing(patches, "newton_boosting")
    case_id = "data.weights/equal-repeated-rows-with-a-penalty"
    assert_case_fails(implementation, "newton_boosting", case_id, "repeating")


def test_alternative_tie_breaking_passes():
    estimator = create_probed_estimator(make_implementation((), PREDICTIONS), GRADIENT)
    problem = replace(generate_problem(0), X=np.array([[1.0], [2], [3]]), y=np.array([0.0, 6, 0]))
    problem = problem.with_required_params(max_depth=1, n_estimators=1)
    model, mirrored_model = (
        problem.fit_estimator(estimator),
        replace(problem, X=-problem.X).fit_estimator(estimator),
    )
    assert not assert_models_equivalent(model, mirrored_model, mirrored_model.X, "a tie")


def test_binomial_range_bounds_tail_probability():
    assert compute_binomial_range(10, 0.5, 2 / 1024 + 1e-9) == (1, 9)
    assert compute_binomial_range(10, 0.5, 2 / 1024 - 1e-9) == (0, 10)


@pytest.mark.slow
def test_exploration_shrinks_to_reproducible_failure():
    patches = patch_arguments(boostref.gradient_boosting, "min_samples_leaf += 1")
    implementation = patch_reference_after_probing(patches, access=PREDICTIONS)
    details = assert_case_fails(implementation, GRADIENT, "tree.best-split/explore-replay")
    assert details.calls[0].arguments["X"].shape == (2, 1)
    with pytest.raises(MismatchError):
        replay_failure(details, implementation)
    replay_failure(details, patch_reference_after_probing((), access=PREDICTIONS))
