"""Fits for which the referee searches for the row sample, feature sample, bins or row order."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pytest

from boostcheck.contract.algorithms import BOOSTERS, GRADIENT, HISTOGRAM, NEWTON, ORDERED
from boostcheck.contract.cases import define_case_param
from boostcheck.datasets.generator import generate_problem
from boostcheck.datasets.problems import TrainingProblem
from boostcheck.implementation.estimator import Estimator
from boostcheck.referee import verify_model


def make_case(
    id: str, algorithms: Iterable[str], description: str, problem: TrainingProblem, **params: Any
) -> Any:
    problem = problem.with_required_params(**params).with_preferred_params(max_depth=2)
    return define_case_param(id, problem, algorithms=algorithms, description=description)


def generate_category_problem(seed: int, **options: Any) -> TrainingProblem:
    """Return a problem whose first two columns hold the category codes 0 to 4."""
    problem = generate_problem(seed, level_count=5, **options)
    return replace(problem, X=4 * problem.X + 1).with_required_params(categorical=(0, 1))


def make_validation_problem() -> TrainingProblem:
    """Return two classes, with validation rows off the training values.

    Seven light validation rows are classified correctly, and one heavy row is not. So the weighted
    loss rises after the first round, and the unweighted loss falls.
    """
    X = np.repeat([0.0, 10.0], 6)[:, None]
    y = np.array([0.0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 0])
    return TrainingProblem(X, y, is_classification=True).with_required_params(
        X_val=np.full((8, 1), 2.0),
        y_val=np.array([0.0, 0, 0, 0, 0, 0, 0, 1]),
        sample_weight_val=np.array([1.0, 1, 1, 1, 1, 1, 1, 9]),
    )


CASES = [
    make_case(
        "boosting.subsample/replay-with-weights",
        BOOSTERS,
        "Weights that a sampled round drops, or sums that include unsampled rows.",
        generate_problem(40, row_count=10, weighted=True),
        subsample=0.7,
    ),
    make_case(
        "boosting.subsample/replay-three-classes",
        BOOSTERS,
        "A sample that is ignored, or applied to some classes only.",
        generate_problem(41, row_count=12, class_count=3, weighted=True),
        subsample=0.7,
        n_estimators=2,
    ),
    *(
        make_case(
            f"boosting.subsample/replay-half-{loss.replace('_', '-')}",
            GRADIENT,
            "A quantile of the drawn rows in place of all rows, or the reverse.",
            generate_problem(48, row_count=10, feature_count=2),
            subsample=0.5,
            max_depth=1,
            loss=loss,
            **params,
        )
        for loss, params in {
            "absolute_error": {},
            # scikit-learn interpolates only its base score. At 6 / 9, that needs no interpolation.
            "quantile": {"alpha": 6 / 9},
            "huber": {"alpha": 0.45},
        }.items()
    ),
    make_case(
        "histogram.goss-scaling/replay-three-classes",
        HISTOGRAM,
        "A GOSS multiplier that is missing for some class, or that replaces the weights.",
        generate_problem(42, row_count=12, class_count=3, weighted=True),
        top_rate=0.25,
        other_rate=0.5,
    ),
    make_case(
        "boosting.early-stopping/replay-weighted-classes",
        BOOSTERS,
        "Validation rows that move a threshold, or a log loss that omits their weights.",
        make_validation_problem(),
        n_estimators=4,
        n_iter_no_change=2,
    ),
    make_case(
        "histogram.category-split/replay-with-penalty",
        HISTOGRAM,
        "A categorical gain that is not comparable with a numeric one under reg_lambda.",
        generate_category_problem(43, class_count=2),
        reg_lambda=4.0,
    ),
    make_case(
        "newton.column-sampling/replay-two-classes",
        NEWTON,
        "Nodes whose features come from no single sample of the tree.",
        generate_problem(44, feature_count=4, class_count=2, weighted=True),
        colsample_bytree=0.5,
        n_estimators=4,
    ),
    make_case(
        "histogram.bins/replay-few-bins",
        HISTOGRAM,
        "More thresholds than max_bins permits, or a node that skips one of them.",
        generate_problem(45, feature_count=1, level_count=12),
        max_bins=4,
    ),
    make_case(
        "ordered.statistic/replay-given-order",
        ORDERED,
        "Leaves that no ordered statistic produces, as when a row's own target leaks.",
        generate_category_problem(46, row_count=12, feature_count=2, class_count=2),
        shuffle=False,
        max_depth=1,
    ),
    make_case(
        "ordered.doubling/replay-given-order",
        ORDERED,
        "Supporting models that are incorrect under log loss with weights.",
        generate_problem(47, class_count=2, weighted=True),
        shuffle=False,
        mode="ordered",
    ),
    make_case(
        "ordered.final-leaves/replay-ordered-with-subsample",
        ORDERED,
        "In ordered mode, leaves that are fitted to neither a row sample nor all rows.",
        generate_problem(49, row_count=10, feature_count=2, level_count=8, weighted=True),
        subsample=0.7,
        mode="ordered",
    ),
    make_case(
        "ordered.final-leaves/replay-ordered-with-statistics",
        ORDERED,
        "In ordered mode, leaves or target statistics that differ from those of plain mode.",
        generate_category_problem(46, row_count=12, feature_count=2, class_count=2),
        shuffle=False,
        max_depth=1,
        mode="ordered",
    ),
]


@pytest.mark.parametrize("problem", CASES)
def test_model_passes_replay(estimator: Estimator, problem: TrainingProblem) -> None:
    verify_model(problem.fit_estimator(estimator))
