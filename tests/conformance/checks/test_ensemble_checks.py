"""The cases of ensembles and learners detect each fault, with no false positive."""

from types import SimpleNamespace

import numpy as np
import pytest

import boostref
from boostcheck.assertions.binomial import compute_acceptance_range, compute_binomial_pmf
from boostcheck.assertions.ensembles import FALSE_POSITIVE_RATE, compute_distinct_count_pmf
from boostcheck.implementation.connection import Implementation
from boostcheck.protocol.learners import make_probe_learner
from tests.support import patched_reference
from tests.support.cases import (
    assert_every_case_fails,
    assert_no_case_fails,
    assert_some_case_fails,
)
from tests.support.independent import ENSEMBLE_FUNCTIONS, make_adapter

# By space-separated function names and case id prefix.
FAULTS = {
    ("random_forest", "bagging.bootstrap"): [
        "sampled_without_replacement",
        "63_percent_without_replacement",
        "last_row_never_drawn",
        "one_draw_too_few",
        "same_sample_for_all_trees",
        "median_for_mean",
        "last_tree_omitted",
    ],
    ("bootstrap_sample", "bagging.bootstrap"): [
        "sampled_without_replacement",
        "last_row_never_drawn",
        "duplicates_removed",
    ],
    ("random_forest", "bagging.members"): ["duplicates_removed"],
    ("random_forest", "bagging.combine"): ["labels_averaged"],
    ("random_forest", "bagging.weights"): ["sample_weight_ignored"],
    ("random_forest", "bagging.seed"): ["unseeded", "seed_ignored"],
    ("random_forest", "ensemble.absent-class"): ["classes_matched_by_index"],
    ("random_forest", "bagging.out-of-bag"): [
        "oob_uses_all_trees",
        "oob_uses_one_in_bag_tree",
        "oob_mask_inverted",
        "oob_divided_by_tree_count",
        "oob_score_is_error",
        "oob_score_averaged_over_trees",
    ],
    ("random_forest", "forest.features-per-node"): [
        "features_drawn_per_tree",
        "features_drawn_per_level",
        "features_drawn_with_replacement",
        "same_features_for_all_trees",
        "last_feature_skipped",
        "max_features_ignored",
        "one_feature_too_many",
    ],
    ("random_forest", "forest.trees"): ["one_level_too_deep", "min_samples_leaf_ignored"],
    ("average voting", "voting.average"): ["median_for_mean"],
    ("average voting", "voting.weighted-average"): [
        "estimator_weights_ignored",
        "weights_not_normalized",
    ],
    ("plurality_vote majority_vote voting", "voting.weighted-vote"): ["estimator_weights_ignored"],
    ("plurality_vote voting", "voting.tie-break"): [
        "tie_selects_lowest_label",
        "tie_includes_all_labels",
        "unseeded",
    ],
    ("majority_vote voting", "voting.majority"): [
        "half_counts_as_majority",
        "rejection_is_label_0",
    ],
    ("soft_vote voting", "voting.soft"): ["soft_vote_counts_labels", "estimator_weights_ignored"],
    ("voting", "voting.members"): ["base_estimators_unweighted"],
    ("stacking", "stacking.out-of-fold"): [
        "in_sample_predictions",
        "fitted_to_held_out_rows",
        "cv_ignored",
        "last_fold_omitted",
    ],
    ("stacking", "stacking.final"): [
        "features_in_fold_order",
        "final_estimator_unweighted",
        "base_estimators_unweighted",
    ],
    ("stacking", "stacking.prediction"): ["last_fold_predicts"],
    ("blending", "blending.held-out"): [
        "in_sample_predictions",
        "fitted_to_held_out_rows",
        "validation_fraction_inverted",
    ],
    ("k_nearest_neighbours", "neighbours"): ["manhattan_distance", "one_neighbor_too_many"],
    ("naive_bayes", "bayes"): [
        "prior_omitted",
        "sample_variance",
        "smoothing_unscaled",
        "densities_underflow",
    ],
    ("logistic_regression", "logistic"): ["intercept_penalized", "c_inverted", "loss_averaged"],
    ("linear_svm", "svm"): ["intercept_penalized", "c_inverted", "loss_averaged", "squared_hinge"],
}


def make_implementation(fault="", **options):
    return Implementation.from_adapter(make_adapter(fault, **options))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "id_prefix", "fault"),
    [
        (algorithm, id_prefix, fault)
        for (algorithms, id_prefix), faults in FAULTS.items()
        for algorithm in algorithms.split()
        for fault in faults
    ],
)
def test_mutant_is_detected_from_predictions_and_oob_score(algorithm, id_prefix, fault):
    implementation = make_implementation(fault, has_optional_outputs=False)
    assert_some_case_fails(implementation, algorithm, id_prefix)


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS["random_forest", "bagging.out-of-bag"][:4])
def test_mutant_is_detected_from_oob_predictions_without_oob_score(fault):
    assert_some_case_fails(make_implementation(fault), "random_forest", "bagging.out-of-bag/")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        *((name, {}) for name in ENSEMBLE_FUNCTIONS),
        (
            "random_forest",
            {
                "threshold": "at_most_lower",
                "uses_hard_votes": True,
                "uses_weighted_bootstrap": True,
                "has_optional_outputs": False,
            },
        ),
        ("voting", {"rejection_value": np.nan}),
        ("stacking", {"averages_fold_estimators": True}),
        ("blending", {"refits_after_blending": True}),
    ],
)
def test_correct_variant_passes(algorithm, options):
    assert_no_case_fails(make_implementation(**options), algorithm)


def make_minimal_forest(task, fault=""):
    """Return a forest that declares three parameters and returns only a prediction function."""

    def fit_forest(X, y, *, n_estimators, max_features, random_state):
        params = {"n_estimators": n_estimators, "max_features": max_features, "task": task}
        params |= {"max_depth": np.inf, "min_samples_leaf": 1, "sample_weight": None}
        return make_adapter(fault).random_forest(X, y, random_state=random_state, **params).predict

    adapter = SimpleNamespace(random_forest=fit_forest, FIXED={"random_forest": {"task": task}})
    return Implementation.from_adapter(adapter)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["regression", "classification"])
def test_forest_is_verified_from_three_parameters_and_predictions(task):
    assert_no_case_fails(make_minimal_forest(task), "random_forest")
    for fault, id_prefix in [
        ("features_drawn_per_tree", "forest"),
        ("sampled_without_replacement", "bagging.bootstrap"),
    ]:
        assert_some_case_fails(make_minimal_forest(task, fault), "random_forest", id_prefix)


def make_fixed_stacking(fault=""):
    """Return a stacking implementation that declares no parameter."""
    learners = [make_probe_learner("nearest"), make_probe_learner("least_squares")]
    params = {"learners": learners, "final_learner": make_probe_learner("least_squares"), "cv": 5}
    params |= {"task": "regression", "folds": None, "sample_weight": None}
    fit_stacking = make_adapter(fault).stacking
    adapter = SimpleNamespace(stacking=lambda X, y: fit_stacking(X, y, **params))
    return Implementation.from_adapter(adapter)


def test_leakage_is_detected_in_stacking_with_fixed_learners():
    assert_no_case_fails(make_fixed_stacking(), "stacking")
    implementation = make_fixed_stacking("in_sample_predictions")
    assert_some_case_fails(implementation, "stacking", "stacking.out-of-fold")


def patch_reference_arguments(algorithm, statements):
    function = getattr(boostref, algorithm)
    patches = patched_reference.patch_arguments(function, statements, make_probe_learner)
    return patched_reference.make_implementation(patches)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "statements", "id_prefix"),
    [
        ("bagging", "learner = None", "bagging.members/given-learner"),
        (
            "bagging",
            "learner = make_probe_learner('mean')",
            "bagging.combine/agreeing-members-regression",
        ),
        ("bagging", "samples = None", "bagging.combine/given-samples"),
        ("bagging", "samples = None", "bagging.out-of-bag/given-samples"),
        ("bagging", "sample_weight = None", "bagging.weights/"),
        ("random_forest", "max_features = 1", "forest.trees/best-of-all-features"),
        ("random_forest", "max_leaf_nodes = None", "forest.trees/max-leaf-nodes"),
        ("random_forest", "bootstrap = True", "forest.trees/without-bootstrap"),
        ("random_forest", "bootstrap = False", "bagging.bootstrap/"),
        ("voting", "learners = None", "voting.members/all-the-rows"),
        ("blending", "holdout = None", "blending.held-out/given-rows"),
        ("blending", "sample_weight = None", "blending.held-out/row-weights"),
        (
            "stacking",
            "final_learner = make_probe_learner('column_0')",
            "stacking.final/classes-line-up",
        ),
        ("k_nearest_neighbours", "n_neighbors = 1", "neighbours.answer/"),
        ("naive_bayes", "sample_weight = None", "bayes.estimates/row-weights"),
        *[
            ("logistic_regression", "C = 0.55", f"logistic.objective/{name}")
            for name in ("two-points", "stationary", "row-weights", "three-classes")
        ],
        ("logistic_regression", "C = 1.0", "logistic.objective/boundary-follows-c"),
        ("logistic_regression", "sample_weight = None", "logistic.objective/row-weights"),
        ("linear_svm", "sample_weight = None", "svm.objective/row-weights"),
        # The case on wide data is not listed, since it compares two fits that have the same C.
        *[
            ("linear_svm", "C = 0.01", f"svm.objective/{name}")
            for name in (
                "evidence-symmetric-classes",
                "widest-margin",
                "soft-margin",
                "row-weights",
                "far-rows-have-no-say",
                "boundary-follows-c",
                "boundary-follows-weights",
            )
        ],
    ],
)
def test_incorrect_argument_fails_all_targeted_cases(algorithm, statements, id_prefix):
    assert_every_case_fails(patch_reference_arguments(algorithm, statements), algorithm, id_prefix)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["bagging", "random_forest"])
def test_hard_voting_passes(algorithm):
    assert_no_case_fails(patch_reference_arguments(algorithm, "voting = 'hard'"), algorithm)


def test_distributions_and_acceptance_ranges_are_exact():
    assert compute_distinct_count_pmf(3) == pytest.approx([0, 3 / 27, 18 / 27, 6 / 27])
    assert compute_binomial_pmf(2, 0.25) == pytest.approx([9 / 16, 6 / 16, 1 / 16])
    # For X ~ Binomial(30, 0.5), P(X <= 1) is 2.9e-8 and P(X <= 2) is 4.3e-7.
    assert compute_acceptance_range(compute_binomial_pmf(30, 0.5), FALSE_POSITIVE_RATE) == (2, 28)


@pytest.mark.slow
@pytest.mark.parametrize("is_sampled", [True, False])
def test_redrawing_a_sample_of_one_class_is_distinguished_from_no_sampling(is_sampled):
    def fit_forest(X, y, *, task, n_estimators, random_state):
        rng, samples = np.random.default_rng(random_state), []
        while len(samples) < n_estimators:
            rows = rng.integers(len(y), size=len(y)) if is_sampled else np.arange(len(y))
            if np.ptp(y[rows]):
                samples.append(rows.tolist())
        return boostref.random_forest(X, y, task=task, n_estimators=n_estimators, samples=samples)

    implementation = Implementation.from_adapter(SimpleNamespace(random_forest=fit_forest))
    assert_verdict = assert_no_case_fails if is_sampled else assert_every_case_fails
    case_id = "bagging.bootstrap/chance-of-being-drawn-classification"
    assert_verdict(implementation, "random_forest", case_id)
