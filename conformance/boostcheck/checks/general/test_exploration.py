"""Replay and invariance properties on problems that Hypothesis generates, under --explore.

A failure is shrunk, and reports the smallest failing problem.
"""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import strategies as st

from boostcheck.assertions import invariance, prediction
from boostcheck.combinations.exploration import assert_no_counterexample, explore_combinations
from boostcheck.combinations.space import MAIN_CLAUSES
from boostcheck.contract.algorithms import ADABOOST, BOOSTERS, REPLAYABLE
from boostcheck.contract.cases import define_case, define_case_param
from boostcheck.datasets.problems import TrainingProblem
from boostcheck.implementation.estimator import Estimator
from boostcheck.referee import verify_model


def draw_row_values(
    data: st.DataObject, problem: TrainingProblem, values: st.SearchStrategy[int]
) -> np.ndarray:
    return np.array(data.draw(st.tuples(*[values] * len(problem.y))))


def draw_permutation(data: st.DataObject, count: int) -> np.ndarray:
    return np.array(data.draw(st.permutations(range(count))))


@pytest.mark.parametrize(
    "max_examples",
    [
        define_case_param(
            f"{clause}/explore-combinations",
            60 if algorithm in BOOSTERS else 15,
            algorithms=[algorithm],
            description="A defect under a random combination of parameters and data traits.",
            explore=True,
        )
        for algorithm, clause in MAIN_CLAUSES.items()
    ],
)
def test_random_combination_gives_correct_model(estimator: Estimator, max_examples: int) -> None:
    explore_combinations(estimator, max_examples)


@define_case("tree.best-split/explore-replay", algorithms=REPLAYABLE, explore=True)
def test_generated_problem_passes_replay(estimator: Estimator) -> None:
    """An incorrect base score, split, stopping decision or leaf value, under any parameters."""

    def assert_property(problem: TrainingProblem, data: st.DataObject) -> None:
        verify_model(problem.fit_estimator(estimator))

    assert_no_counterexample(estimator, assert_property, max_examples=150)


@define_case("data.weights/explore", algorithms=REPLAYABLE, explore=True)
def test_integer_weights_equal_repeated_rows(estimator: Estimator) -> None:
    """Integer weights that give a different model than repeated rows."""

    def assert_property(problem: TrainingProblem, data: st.DataObject) -> None:
        counts = draw_row_values(data, problem, st.integers(1, 4))
        invariance.assert_weights_equal_repeated_rows(estimator, problem, counts)

    assert_no_counterexample(estimator, assert_property, weighted=False)


@define_case("data.zero-weight/explore", algorithms=REPLAYABLE, explore=True)
def test_zero_weight_rows_have_no_effect(estimator: Estimator) -> None:
    """Rows of weight zero that change the fit to the other rows."""

    def assert_property(problem: TrainingProblem, data: st.DataObject) -> None:
        zero_weight_rows = replace(problem, y=problem.y[draw_permutation(data, len(problem.y))])
        invariance.assert_zero_weight_invariance(estimator, problem, zero_weight_rows)

    assert_no_counterexample(estimator, assert_property)


@define_case("data.feature-order/explore", algorithms=REPLAYABLE, explore=True)
def test_model_is_order_and_scale_invariant(estimator: Estimator) -> None:
    """A fit that depends on the order of rows or columns, or on a feature's scale."""

    def assert_property(problem: TrainingProblem, data: st.DataObject) -> None:
        invariance.assert_row_order_invariance(
            estimator, problem, draw_permutation(data, len(problem.y))
        )
        X = (problem.X**3 - 5)[:, draw_permutation(data, problem.X.shape[1])]
        description = "reordering the columns and replacing each x by x**3 - 5"
        invariance.assert_feature_transform_invariance(estimator, problem, X, description)

    assert_no_counterexample(estimator, assert_property)


@define_case("tree.prediction/explore-batches", algorithms=REPLAYABLE, explore=True)
def test_prediction_is_batch_invariant(estimator: Estimator) -> None:
    """A prediction that depends on the other rows of the batch."""

    def assert_property(problem: TrainingProblem, data: st.DataObject) -> None:
        rows = np.vstack([problem.X, problem.X + 0.5])
        batch = data.draw(st.lists(st.integers(0, len(rows) - 1), min_size=1))
        prediction.assert_batch_invariance(problem.fit_estimator(estimator), rows, [batch])

    assert_no_counterexample(estimator, assert_property)


@define_case(
    "tree.prediction/explore-export", algorithms=("decision_tree", *BOOSTERS), explore=True
)
def test_exported_trees_match_scores(estimator: Estimator) -> None:
    """Exported trees that differ from the model, at or next to any threshold."""

    def assert_property(problem: TrainingProblem, data: st.DataObject) -> None:
        X = problem.X / data.draw(st.sampled_from([1, 10, 0.7]))
        prediction.assert_export_matches_scores(replace(problem, X=X).fit_estimator(estimator), X)

    assert_no_counterexample(estimator, assert_property)


@define_case("boosting.staged/explore", algorithms=(*ADABOOST, *BOOSTERS), explore=True)
def test_stages_match_fits_with_fewer_rounds(estimator: Estimator) -> None:
    """A stage that differs from the fit with that many rounds."""

    def assert_property(problem: TrainingProblem, data: st.DataObject) -> None:
        prediction.assert_stages_match_refits(problem.fit_estimator(estimator), problem.X)

    assert_no_counterexample(estimator, assert_property)


@define_case("boosting.link/explore", algorithms=BOOSTERS, explore=True)
def test_predictions_match_raw_scores(estimator: Estimator) -> None:
    """A prediction or probability that is inconsistent with the raw scores."""

    def assert_property(problem: TrainingProblem, data: st.DataObject) -> None:
        model = problem.fit_estimator(estimator)
        if problem.is_classification and model.has_output("proba"):
            prediction.assert_probabilities_match_scores(model, problem.X)
        prediction.assert_predictions_match_scores(model, problem.X)

    assert_no_counterexample(estimator, assert_property)
