"""The base score, the learning rate, and rounds that have no split or a small gain."""

from dataclasses import replace

import numpy as np

from boostcheck.assertions.outputs import assert_output
from boostcheck.contract.algorithms import (
    BOOSTERS,
    NODE_WISE_BOOSTERS,
    SECOND_ORDER,
)
from boostcheck.contract.cases import define_case
from boostcheck.datasets.generator import generate_problem
from boostcheck.datasets.limits import skip_if_splits_are_restricted
from boostcheck.datasets.problems import TrainingProblem
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.conventions import detect_convention
from boostcheck.referee import verify_model


@define_case("boosting.start/targets-far-from-zero", algorithms=BOOSTERS, allows_rejection=True)
def test_large_target_offset_preserves_precision(estimator: Estimator) -> None:
    """Gains or leaf values that lose precision when all targets have a large common offset."""
    offset = {"float64": 2.0**30, "float32": 2.0**10}[detect_convention(estimator, "precision")]
    problem = generate_problem(83)
    verify_model(replace(problem, y=problem.y.round() + offset).fit_estimator(estimator))


@define_case("boosting.learning-rate/above-one", algorithms=BOOSTERS, allows_rejection=True)
def test_learning_rate_above_one_is_not_clipped(estimator: Estimator) -> None:
    """A learning rate above 1 that is silently reduced."""
    x, y = [1, 2], [-8, 8]
    regularization = {"reg_lambda": estimator.get_nearest_value("reg_lambda", 0.0)}
    unscaled_scores = estimator.fit(
        x, y, learning_rate=1.0, max_depth=1, **regularization
    ).predict_raw(x)
    assert_output(
        estimator.fit(x, y, learning_rate=1.5, max_depth=1, **regularization),
        x,
        1.5 * unscaled_scores,
        "with base score 0, learning_rate=1.5 does not scale the scores by 1.5",
    )


@define_case(
    "boosting.rounds/tree-without-a-split",
    algorithms=NODE_WISE_BOOSTERS,
    clauses=["boosting.start"],
)
def test_single_leaf_tree_updates_scores(estimator: Estimator) -> None:
    """A tree with no split that is discarded, although its leaf value is not zero."""
    model = estimator.fit([1, 1], [6, 10], init="zero", n_estimators=2, learning_rate=0.5)
    lines = ["from a base score of 0, the rounds add 0.5 * 8 and 0.5 * 4"]
    assert_output(model, [1], [6], "the score is not the sum of two single-leaf trees", lines=lines)


@define_case(
    "boosting.rounds/late-tree-without-a-split",
    algorithms=SECOND_ORDER,
    clauses=["newton.leaf-value"],
    allows_rejection=True,
)
def test_late_single_leaf_tree_updates_scores(estimator: Estimator) -> None:
    """A tree that adds nothing once the hessian sums are too small for its only split."""
    problem = TrainingProblem(
        np.array([[0.0], [0.0], [1.0]]), np.arange(3.0), is_classification=True
    )
    verify_model(
        problem.with_required_params(n_estimators=5, learning_rate=1.0).fit_estimator(estimator)
    )


@define_case("boosting.rounds/loss-barely-falls", algorithms=BOOSTERS)
def test_small_loss_reduction_does_not_stop_training(estimator: Estimator) -> None:
    """Early stopping that was not requested, when the relative loss reduction is small.

    Irreducible noise makes the relative reduction about 1e-5, while the leaf values stay large.
    """
    X, y = np.array([[1.0], [1], [2], [2]]), np.array([-257.0, 255, -255, 257])
    problem = TrainingProblem(X, y).with_preferred_params(max_depth=1, learning_rate=0.125)
    short_model, long_model = (
        problem.with_required_params(n_estimators=n_estimators).fit_estimator(estimator)
        for n_estimators in (1, 4)
    )
    if short_model.params["learning_rate"] < 1 and np.array_equal(
        short_model.predict_raw(X), long_model.predict_raw(X)
    ):
        skip_if_splits_are_restricted(long_model)
        raise MismatchError(
            "n_estimators=1 and 4 give equal scores, although a split has positive gain",
            model=long_model,
        )
    verify_model(long_model)
