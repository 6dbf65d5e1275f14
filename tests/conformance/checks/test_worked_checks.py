"""The worked-example cases accept every correct output, and report the first incorrect round."""

from types import SimpleNamespace

import pytest

import boostref
from boostcheck.diagnosis.patching import PatchedTransport
from boostcheck.diagnosis.registry import MUTANTS
from boostcheck.implementation.connection import Implementation
from boostcheck.probing.undeclared_parameters import create_probed_estimator
from boostcheck.worked.examples import load_worked_examples
from tests.support.cases import assert_case_fails, assert_case_passes
from tests.support.patched_reference import FULL, PREDICTIONS, make_adapter, patch_arguments

ADABOOST_CASE_IDS = ["adaboost.score/worked-labels", "adaboost.alpha/worked-scores"]


def make_adaboost_variant(sign=1, scale=1, is_normalized=False, **params):
    """Return a correct AdaBoost on the features `sign * X`, with rescaled scores."""

    def fit_adaboost(X, y, *, n_estimators):
        model = boostref.adaboost(sign * X, y, n_estimators=n_estimators, **params)
        factor = scale / sum(model.alphas) if is_normalized else scale
        return lambda rows: factor * model.predict_raw(sign * rows)

    return Implementation.from_adapter(SimpleNamespace(adaboost=fit_adaboost))


def make_mutant_implementation(patches, algorithm, access=PREDICTIONS):
    """Return the patched reference, declaring the precision with the widest tolerance."""
    adapter = make_adapter(access, omitted_params=["init"])
    adapter.CONVENTIONS = {algorithm: {"precision": "float32"}}
    return Implementation(PatchedTransport(adapter, patches))


@pytest.mark.parametrize("case_id", ADABOOST_CASE_IDS)
@pytest.mark.parametrize(
    "options",
    [
        {"sign": -1},
        {"learner": boostref.grid_stump},
        {"scale": 2},
        {"is_normalized": True},
        {"is_normalized": True, "scale": 2, "sign": -1},
    ],
    ids=["mirrored", "grid", "doubled", "normalized", "normalized, doubled and mirrored"],
)
def test_correct_adaboost_variant_passes(options, case_id):
    assert_case_passes(make_adaboost_variant(**options), "adaboost", case_id)


def test_mirrored_adaboost_matches_second_worked_run():
    example = load_worked_examples()["adaboost"]
    estimator = create_probed_estimator(make_adaboost_variant(sign=-1), "adaboost")
    labels = estimator.fit(example.X, example.y).predict_labels(example.X)
    assert labels.tolist() == example.runs[1][0]["votes"]


@pytest.mark.parametrize("case_id", ADABOOST_CASE_IDS)
def test_incorrect_weight_update_fails_in_a_later_round(case_id):
    mutant = MUTANTS["each round updates the initial weights, not the previous round's"]
    implementation = make_mutant_implementation(mutant.patches, "adaboost")
    assert_case_fails(implementation, "adaboost", case_id, r"round [23] differs")


@pytest.mark.parametrize(
    "case_id",
    [
        "boosting.additive/worked-boosting-tree",
        "boosting.start/worked-gbdt",
        "boosting.rounds/worked-residuals",
    ],
)
@pytest.mark.parametrize(
    ("patches", "round_number"),
    [
        (MUTANTS["the base score is omitted at prediction"].patches, 1),
        (patch_arguments(boostref.newton_boosting, "n_estimators = min(n_estimators, 2)"), 3),
    ],
    ids=["base score omitted", "at most two rounds"],
)
def test_booster_fails_in_its_first_incorrect_round(case_id, patches, round_number):
    implementation = make_mutant_implementation(patches, "newton_boosting")
    assert_case_fails(implementation, "newton_boosting", case_id, f"round {round_number} differs")


def test_stump_with_median_leaves_fails():
    mutant = MUTANTS["a leaf value is the median of its targets"]
    implementation = make_mutant_implementation(mutant.patches, "decision_tree")
    case_id = "tree.leaf-value/worked-first-stump"
    assert_case_fails(implementation, "decision_tree", case_id, "round 1 differs")


def test_staged_predictions_with_base_score_stage_fail():
    mutant = MUTANTS["each stage is yielded before its round is added"]
    implementation = make_mutant_implementation(mutant.patches, "gradient_boosting", FULL)
    case_id = "boosting.staged/worked-gbdt"
    assert_case_fails(implementation, "gradient_boosting", case_id, "stages differ")
