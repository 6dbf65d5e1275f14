"""Log loss when the probabilities saturate."""

import numpy as np
import pytest

from boostcheck.assertions.outputs import assert_output, compute_outputs
from boostcheck.contract.algorithms import (
    BOOSTERS,
)
from boostcheck.contract.cases import define_case_param
from boostcheck.datasets.limits import skip_if_splits_are_restricted
from boostcheck.datasets.problems import TrainingProblem
from boostcheck.implementation.estimator import Estimator


@pytest.mark.parametrize(
    "class_count",
    [
        define_case_param(
            f"loss.{loss}-log-loss/saturated-probabilities",
            class_count,
            algorithms=BOOSTERS,
            allows_rejection=True,
            description="A leaf value of 0 / 0, or an overflow, at probabilities of 0 and 1.",
        )
        for loss, class_count in (("binary", 2), ("multiclass", 3))
    ],
)
def test_scores_are_finite_with_saturated_probabilities(
    estimator: Estimator, class_count: int
) -> None:
    labels = np.repeat(np.arange(class_count, dtype=np.float64), 2)
    problem = TrainingProblem(labels[:, None], labels, is_classification=True).with_required_params(
        n_estimators=60
    )
    model = problem.with_preferred_params(learning_rate=1.0, max_depth=2).fit_estimator(estimator)
    compute_outputs(model, problem.X)  # Raises unless the scores are finite.
    if not np.array_equal(model.predict_labels(problem.X), labels):
        skip_if_splits_are_restricted(model)
    summary = "rows are misclassified after 60 rounds, although one feature separates the classes"
    assert_output(model, problem.X, labels, summary, method="labels")
