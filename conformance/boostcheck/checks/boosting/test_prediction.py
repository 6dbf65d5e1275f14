"""Staged scores, and the link from raw scores to probabilities and labels."""

import numpy as np

from boostcheck.assertions import prediction
from boostcheck.assertions.outputs import assert_output
from boostcheck.contract.algorithms import (
    ADABOOST,
    BOOSTERS,
)
from boostcheck.contract.cases import define_case
from boostcheck.datasets.generator import generate_problem, generate_query_rows
from boostcheck.implementation.estimator import Estimator
from boostcheck.probing.precision import compute_score_tolerance

QUERY_ROWS = generate_query_rows()


@define_case("boosting.staged/equals-shorter-fits", algorithms=(*ADABOOST, *BOOSTERS))
def test_stages_match_fits_with_fewer_rounds(estimator: Estimator) -> None:
    """Stages that are off by one, omit the base score, or alias the same array."""
    prediction.assert_stages_match_refits(
        generate_problem(57, supported_by=estimator).fit_estimator(estimator), QUERY_ROWS
    )


@define_case("boosting.staged/three-classes", algorithms=BOOSTERS)
def test_multiclass_stages_match_fits_with_fewer_rounds(estimator: Estimator) -> None:
    """Stages that count trees instead of rounds, or contain probabilities."""
    model = (
        generate_problem(58, class_count=3)
        .with_preferred_params(n_estimators=2, max_depth=2)
        .fit_estimator(estimator)
    )
    prediction.assert_stages_match_refits(model, QUERY_ROWS)


@define_case("boosting.link/logistic", algorithms=BOOSTERS)
def test_binary_probabilities_are_logistic(estimator: Estimator) -> None:
    """Two probabilities in reverse order, or computed from twice the raw score."""
    prediction.assert_probabilities_match_scores(
        generate_problem(59, class_count=2).fit_estimator(estimator), QUERY_ROWS
    )


@define_case("boosting.link/likeliest-class-of-a-vote", algorithms=ADABOOST)
def test_adaboost_label_has_highest_probability(estimator: Estimator) -> None:
    """AdaBoost probabilities that are not of shape (n, 2), or that contradict its labels."""
    model = generate_problem(64, class_count=2).fit_estimator(estimator)
    negative, positive = model.predict_proba(QUERY_ROWS).T
    is_untied = np.abs(positive - negative) > compute_score_tolerance(model)
    if is_untied.any():
        summary = "the predicted label is not the class of highest probability"
        assert_output(
            model,
            QUERY_ROWS[is_untied],
            np.sign(positive - negative)[is_untied],
            summary,
            method="labels",
        )


@define_case("boosting.link/softmax", algorithms=BOOSTERS)
def test_multiclass_probabilities_are_softmax(estimator: Estimator) -> None:
    """Probabilities that are normalized sigmoids, or normalized over rows instead of classes."""
    model = (
        generate_problem(60, class_count=3)
        .with_preferred_params(max_depth=2)
        .fit_estimator(estimator)
    )
    prediction.assert_probabilities_match_scores(model, QUERY_ROWS)


@define_case("boosting.link/regression", algorithms=BOOSTERS)
def test_regression_link_is_identity(estimator: Estimator) -> None:
    """Regression predictions that are rounded, clipped or passed through a link function."""
    prediction.assert_predictions_match_scores(
        generate_problem(61).fit_estimator(estimator), QUERY_ROWS
    )


@define_case("boosting.link/label-of-two-classes", algorithms=(*ADABOOST, *BOOSTERS))
def test_binary_label_is_sign_of_score(estimator: Estimator) -> None:
    """A decision threshold at a raw score of 1/2 instead of 0."""
    problem = generate_problem(62, class_count=2).with_preferred_params(learning_rate=0.125)
    prediction.assert_predictions_match_scores(
        problem.fit_estimator(estimator), np.vstack([problem.X, QUERY_ROWS])
    )


@define_case("boosting.link/label-of-three-classes", algorithms=BOOSTERS)
def test_multiclass_label_is_argmax_of_scores(estimator: Estimator) -> None:
    """A label that is not the class of highest score."""
    model = (
        generate_problem(63, class_count=3)
        .with_preferred_params(max_depth=2)
        .fit_estimator(estimator)
    )
    prediction.assert_predictions_match_scores(model, QUERY_ROWS)
