"""Random parameters for a training problem."""

from collections.abc import Callable, Sequence
from typing import Any

from boostcheck.datasets.problems import TrainingProblem, supports_regression
from boostcheck.implementation.estimator import Estimator

type Choose = Callable[[Sequence[Any]], Any]
"""Returns one element of a sequence, whose first element is the simplest."""

PARAMETER_VALUES: dict[str, list[Any]] = {
    "n_estimators": [1, 2, 3, 4],
    "learning_rate": [1.0, 0.5, 0.25, 0.3],
    "max_depth": [1, 2, 3, 4],
    "max_leaf_nodes": [None, None, 3, 4, 6],
    "min_samples_leaf": [1, 1, 2, 3],
    "reg_lambda": [0.0, 0.5, 1.0, 3.0],
    "reg_alpha": [0.0, 0.0, 0.0, 0.5],
    "gamma": [0.0, 0.0, 0.0, 0.25],
    "min_child_weight": [0.0, 0.0, 0.0, 1.0],
    "max_delta_step": [0.0, 0.0, 0.0, 0.75],
    "split_score": ["l2", "cosine"],
    "alpha": [0.5, 0.75, 0.3],
    "init": ["best_constant", "best_constant", "zero"],
}
ROBUST_LOSSES = ["absolute_error", "quantile", "huber"]


def choose_class_count(estimator: Estimator, choose: Choose) -> int:
    """Return a number of classes that `estimator` can fit, or 0 for a regression."""
    if estimator.traits.has_signed_labels:
        return 2
    supports_classification = estimator.supports_value(
        "loss", "log_loss"
    ) or estimator.supports_value("task", "classification")
    return int(
        choose([0, 0] * supports_regression(estimator) + [2, 3] * supports_classification or [0])
    )


def add_random_params(
    problem: TrainingProblem, estimator: Estimator, choose: Choose
) -> TrainingProblem:
    """Return `problem` with random values of the parameters that `estimator` supports."""
    values = dict(PARAMETER_VALUES)
    if estimator.algorithm == "gradient_boosting" and not problem.is_classification:
        values["loss"] = ["squared_error"] * 3 + ROBUST_LOSSES
    params = {}
    for name, candidates in values.items():
        if (
            len(
                supported := [
                    value for value in candidates if estimator.supports_value(name, value)
                ]
            )
            > 1
        ):
            params[name] = choose(supported)
    return problem.with_required_params(**params)
