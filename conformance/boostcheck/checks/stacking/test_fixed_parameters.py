"""Voting, stacking and blending, at whatever parameter values the adapter supports.

The rows form separate groups with constant targets, which any useful learner reproduces. The false
positive rate, from a fold or holdout set that omits a group, is at most 1e-7.
"""

from typing import Any

import numpy as np

from boostcheck.assertions.ensembles import parametrize_tasks
from boostcheck.assertions.evidence import (
    Expectation,
    assert_predictions,
    compute_group_size,
    get_supported_params,
    make_group_indices,
)
from boostcheck.assertions.outputs import compute_float32_tolerance
from boostcheck.contract import get_parameters
from boostcheck.datasets.generator import make_rng
from boostcheck.implementation.estimator import Estimator

TARGETS = {"regression": [[7, -4, 12], [-3, 9, 2]], "classification": [[1, 0, 2], [0, 1, 2]]}
EXACT_LEARNERS = {"regression": {"nearest", "least_squares"}, "classification": {"nearest"}}
UNKNOWN_LEARNER_ERROR = 0.1
"""The bias allowed to the adapter's own learners, as a fraction of the range of the targets."""


def get_ensemble_params(estimator: Estimator, task: str) -> dict[str, Any]:
    names = ("weights", "voting", "cv", "validation_fraction", "random_state")
    params = get_supported_params(estimator, *names)
    learner_count = 2 if params["weights"] is None else len(params["weights"])
    final_learner = "least_squares" if task == "regression" else "nearest"
    return params | get_supported_params(
        estimator, learners=["nearest"] * learner_count, final_learner=final_learner
    )


def assert_groups_are_fitted(estimator: Estimator, task: str) -> None:
    params = get_ensemble_params(estimator, task)
    if task == "regression" and params["voting"] != "hard":
        estimator.raise_unsupported_error("requires voting='hard'", "voting='hard'")
    names = {"learners", "final_learner"} & get_parameters(estimator.algorithm).keys()
    learners = {*params["learners"], *[params["final_learner"]] * ("final_learner" in names)}
    is_declared = all(map(estimator.capabilities.is_declared, names))
    is_exact = is_declared and learners <= EXACT_LEARNERS[task]
    if not is_exact and any(
        estimator.capabilities.is_declared(name)
        and not set(np.atleast_1d(params[name])) <= EXACT_LEARNERS[task]
        for name in names
    ):
        estimator.raise_unsupported_error("requires the learner 'nearest'", "the learner 'nearest'")
    fraction = min(params["validation_fraction"], 1 - params["validation_fraction"])
    size = max(params["cv"], compute_group_size(1, fraction, 12))
    has_three_groups = is_exact and "least_squares" not in params["learners"]
    groups = make_group_indices([size, 2 * size, size] if has_three_groups else [size, 2 * size])
    # Some learners reject a class whose rows are all equal.
    x = 10.0 * groups + (0 if is_exact else make_rng(0).randint(8, size=len(groups)) / 64)
    for targets in np.array(TARGETS[task]):
        y = targets[groups]
        tolerance = compute_float32_tolerance(y) if is_exact else UNKNOWN_LEARNER_ERROR * np.ptp(y)
        assert_predictions(
            estimator.fit(x, y, task=task, **params),
            [Expectation(y, tolerance)],
            "the predictions for separate groups of rows are not their targets",
            assumption="" if is_exact else "the adapter's own learners cannot fit them",
        )


@parametrize_tasks("voting.members/evidence-groups", "The targets are not fitted.", ["voting"])
def test_voting_predicts_group_targets(estimator: Estimator, task: str) -> None:
    assert_groups_are_fitted(estimator, task)


@parametrize_tasks(
    "stacking.final/evidence-groups", "The targets are not fitted.", ["stacking", "blending"]
)
def test_final_estimator_predicts_group_targets(estimator: Estimator, task: str) -> None:
    assert_groups_are_fitted(estimator, task)
