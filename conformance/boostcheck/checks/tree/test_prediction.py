"""Predictions in batches, after other fits, outside the training range and from exported trees."""

from dataclasses import replace

import numpy as np

from boostcheck.assertions import prediction
from boostcheck.assertions.outputs import assert_output, compute_outputs
from boostcheck.contract.algorithms import (
    BINNED,
    REPLAYABLE,
    TREES,
)
from boostcheck.contract.cases import define_case
from boostcheck.datasets.generator import generate_problem, generate_query_rows
from boostcheck.datasets.problems import TrainingProblem
from boostcheck.implementation.estimator import Estimator
from boostcheck.probing.conventions import detect_candidate_options
from boostcheck.probing.determinism import skip_if_ties_are_random
from boostcheck.referee import verify_model

QUERY_ROWS = generate_query_rows()


@define_case("tree.prediction/any-batch", algorithms=REPLAYABLE)
def test_prediction_is_batch_invariant(estimator: Estimator) -> None:
    """A prediction that depends on the row's index in the batch, or on the other rows."""
    model = generate_problem(51, supported_by=estimator).fit_estimator(estimator)
    rows = np.vstack([model.X, QUERY_ROWS])
    row_count, indices = len(model.X), list(range(len(rows)))
    batches = [
        [0],
        [50],
        [7, 7, 3],
        indices[::-1],
        indices[-row_count:],
        indices[:row_count],
        indices * 16,
    ]
    prediction.assert_batch_invariance(model, rows, batches)


@define_case(
    "tree.prediction/no-state-between-fits", algorithms=REPLAYABLE, clauses=["boosting.seed"]
)
def test_models_share_no_state(estimator: Estimator) -> None:
    """A cache or a list of trees that fits share, or that grows with each prediction."""
    problem, other_problem = (
        generate_problem(52, supported_by=estimator),
        generate_problem(53, supported_by=estimator),
    )
    model = problem.fit_estimator(estimator)
    expected = compute_outputs(model, QUERY_ROWS)
    assert_output(
        model,
        QUERY_ROWS,
        expected,
        "a second call with the same rows returns different predictions",
        method="auto",
    )
    compute_outputs(other_problem.fit_estimator(estimator), QUERY_ROWS)
    assert_output(
        model,
        QUERY_ROWS,
        expected,
        "fitting a second model changes the predictions of the first",
        method="auto",
    )
    skip_if_ties_are_random(model, QUERY_ROWS)
    summary = "the same X, y and parameters give a different model after a fit to other data"
    assert_output(
        problem.fit_estimator(estimator),
        QUERY_ROWS,
        expected,
        summary,
        method="auto",
        clause="boosting.seed",
    )


@define_case(
    "tree.prediction/beyond-the-training-range", algorithms=TREES, clauses=["tree.threshold"]
)
def test_out_of_range_values_reach_outer_leaves(estimator: Estimator) -> None:
    """Values outside the training range that wrap around, or are assigned to no bin."""
    model = generate_problem(54, supported_by=estimator).fit_estimator(estimator)
    distant_rows = (QUERY_ROWS - 1) * np.array([[1e6, 3, 1], [1, 1e6, 3], [3, 1, 1e6]] * 10)
    expected = compute_outputs(
        model, np.clip(distant_rows, model.X.min(axis=0), model.X.max(axis=0))
    )
    summary = "predictions change when feature values are clipped to the training range"
    assert_output(model, distant_rows, expected, summary, method="auto")


@define_case("tree.prediction/one-row", algorithms=TREES, allows_rejection=True)
def test_single_row_model_is_constant(estimator: Estimator) -> None:
    """An array of one row that loses a dimension, or a division by a variance of zero."""
    model = verify_model(
        TrainingProblem(np.array([[1.0, 2.0]]), np.array([7.0])).fit_estimator(estimator)
    )
    expected = np.repeat(model.predict_raw(model.X), 2)
    assert_output(
        model, [[0, 0], [3, 3]], expected, "a model fitted to one row does not predict a constant"
    )


@define_case("tree.prediction/exported-trees", algorithms=REPLAYABLE)
def test_exported_trees_match_scores(estimator: Estimator) -> None:
    """Exported trees that differ from the model, even by a threshold rounded to float32."""
    problem = generate_problem(55, supported_by=estimator)
    model = replace(problem, X=problem.X / 0.7).fit_estimator(estimator)
    model.export_trees()
    if estimator.traits.is_stump_vote and not {"half", "whole"} & set(
        detect_candidate_options(estimator, "adaboost_score")
    ):
        estimator.raise_unsupported_error(
            "normalized scores need not equal the sum of the exported trees"
        )
    prediction.assert_export_matches_scores(model, QUERY_ROWS)


@define_case("tree.prediction/exported-trees-of-classes", algorithms=TREES)
def test_exported_multiclass_trees_match_scores(estimator: Estimator) -> None:
    """Exported trees or class probabilities that are assigned to an incorrect class."""
    model = (
        generate_problem(56, class_count=3)
        .with_preferred_params(n_estimators=2, max_depth=2)
        .fit_estimator(estimator)
    )
    prediction.assert_export_matches_scores(model, QUERY_ROWS)


@define_case("tree.prediction/categories-in-any-batch", algorithms=BINNED)
def test_category_scores_are_batch_invariant(estimator: Estimator) -> None:
    """Categories are re-encoded per batch, so a batch with only some of them gets other codes."""
    codes = np.tile(np.arange(4), 12)
    y = np.array([0.0, 5, 20, 9])[codes]
    reg_lambda = estimator.get_nearest_value("reg_lambda", 0.0)
    model = estimator.fit(codes, y, reg_lambda=reg_lambda, max_depth=2, categorical=[0])
    prediction.assert_batch_invariance(model, model.X[:4], [[2], [3, 1], [3, 2, 1, 0]])
