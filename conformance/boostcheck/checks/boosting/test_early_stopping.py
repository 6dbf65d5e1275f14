"""Early stopping must monitor the requested loss.

The scores after each round come from the implementation's own fits without a validation set. The
check computes their loss from its definition, which determines the round where training must stop.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pytest

from boostcheck.assertions.outputs import assert_output, assert_output_in
from boostcheck.contract import Array
from boostcheck.contract.algorithms import BINNED, BOOSTERS, GRADIENT
from boostcheck.contract.cases import define_case, define_case_param
from boostcheck.datasets.limits import get_least_restrictive_params
from boostcheck.datasets.problems import TrainingProblem
from boostcheck.implementation.estimator import Estimator
from boostcheck.probing.conventions import detect_candidate_options
from boostcheck.referee import verify_model
from boostcheck.referee.early_stopping import compute_log_losses

type LossFunction = Callable[[Array, Array], Array]

MAX_ROUND_COUNT = 12
MIN_LOSS_CHANGE = 1e-3
"""Ten times the tolerance below which implementations commonly count no improvement."""


@dataclass(frozen=True)
class EarlyStoppingCase:
    """A problem with one feature, a validation set, and the loss of each validation row."""

    problem: TrainingProblem
    X_val: Array
    y_val: Array
    compute_losses: LossFunction


def compute_pinball_losses(y: Array, scores: Array, alpha: float) -> Array:
    return np.maximum(alpha * (y - scores), (alpha - 1) * (y - scores))


def make_noisy_label_case(class_count: int) -> EarlyStoppingCase:
    """Each feature value has one training class, only twice as frequent as others in validation."""
    classes = np.arange(class_count, dtype=np.float64)
    x, x_val = np.repeat(classes, 8), np.repeat(classes, class_count + 1)
    y_val = (x_val + np.tile([0, *range(class_count)], class_count)) % class_count
    params = {"loss": "log_loss", "learning_rate": 0.25 / class_count}
    return EarlyStoppingCase(TrainingProblem(x, x, True, params), x_val, y_val, compute_log_losses)


def make_misclassified_row_case() -> EarlyStoppingCase:
    """One misclassified validation row makes log loss increase earlier than squared error."""
    x, y = np.repeat([0.0, 1.0], [4, 12]), np.repeat([0.0, 1.0], 8)
    x_val, y_val = np.repeat([0.0, 1.0], [2, 8]), np.repeat([0.0, 1.0], [1, 9])
    params = {"loss": "log_loss", "learning_rate": 0.25}
    return EarlyStoppingCase(TrainingProblem(x, y, True, params), x_val, y_val, compute_log_losses)


def make_rare_class_case() -> EarlyStoppingCase:
    """Log loss has its minimum in another round than the Brier score or a one-against-rest loss."""
    x = np.repeat([0.0, 1.0, 2.0], [4, 4, 32])
    problem = TrainingProblem(x, x, True, {"loss": "log_loss", "learning_rate": 0.125})
    return EarlyStoppingCase(problem, np.zeros(2), np.arange(2.0), compute_log_losses)


def make_skewed_target_case(quantile: float, **params: Any) -> EarlyStoppingCase:
    """The mean, median and upper quartile of the validation targets are far apart."""
    x, y = np.repeat([1, 2], [5, 6]), np.array([*range(-18, -13), *range(14, 20)])
    problem = TrainingProblem(x, y).with_required_params(learning_rate=0.2, **params)
    y_val = np.array([-40.0, -38, -9, -8, -7, -4, -3])
    compute_losses = partial(compute_pinball_losses, alpha=quantile)
    return EarlyStoppingCase(problem, np.ones(7), y_val, compute_losses)


def make_categorical_case() -> EarlyStoppingCase:
    """The validation targets are half the training targets of the same category."""
    x = np.arange(240.0) % 6
    y = 16 * (x % 2) - 8
    problem = TrainingProblem(x, y).with_required_params(categorical=[0], learning_rate=0.2)
    return EarlyStoppingCase(problem, x[:6], y[:6] / 2, lambda y, scores: (y - scores) ** 2)


def make_log_link_case(loss: str, compute_losses: LossFunction) -> EarlyStoppingCase:
    """The scores pass the validation targets of two groups in different rounds."""
    x = np.repeat([0.0, 1.0], 8)
    problem = TrainingProblem(x, 1 + 7 * x).with_required_params(loss=loss, learning_rate=0.2)
    return EarlyStoppingCase(problem, np.array([0.0, 1.0]), np.array([2.0, 8.0]), compute_losses)


# Each omits the terms that do not depend on the scores. The Tweedie power is 1.5.
LOG_LINK_LOSS_FUNCTIONS: dict[str, LossFunction] = {
    "poisson": lambda y, scores: np.exp(scores) - y * scores,
    "gamma": lambda y, scores: y * np.exp(-scores) + scores,
    "tweedie": lambda y, scores: 2 * np.exp(scores / 2) + 2 * y * np.exp(-scores / 2),
}
INCORRECT_LOSS = "A validation loss that differs from the training loss, or has an incorrect form."
CASES = [
    ("two-classes", make_noisy_label_case(2), BOOSTERS, INCORRECT_LOSS),
    ("a-confident-mistake", make_misclassified_row_case(), BOOSTERS, INCORRECT_LOSS),
    ("three-classes", make_noisy_label_case(3), BOOSTERS, INCORRECT_LOSS),
    ("two-rare-classes", make_rare_class_case(), BOOSTERS, INCORRECT_LOSS),
    (
        "absolute-error",
        make_skewed_target_case(0.5, loss="absolute_error"),
        GRADIENT,
        INCORRECT_LOSS,
    ),
    (
        "quantile",
        make_skewed_target_case(0.75, loss="quantile", alpha=0.75),
        GRADIENT,
        INCORRECT_LOSS,
    ),
    *(
        (loss, make_log_link_case(loss, compute_losses), BOOSTERS, INCORRECT_LOSS)
        for loss, compute_losses in LOG_LINK_LOSS_FUNCTIONS.items()
    ),
    (
        "categories",
        make_categorical_case(),
        BINNED,
        "Validation rows that lack the target statistics or the codes of their categories.",
    ),
]


@pytest.mark.parametrize(
    "inputs",
    [
        define_case_param(
            f"boosting.early-stopping/loss-of-{name}",
            inputs,
            algorithms=algorithms,
            description=description,
        )
        for name, inputs, algorithms, description in CASES
    ],
)
def test_training_stops_at_minimum_validation_loss(
    estimator: Estimator, inputs: EarlyStoppingCase
) -> None:
    X, y = inputs.problem.X, inputs.problem.y
    params = {"max_depth": estimator.get_nearest_value("max_depth", 2)}
    params |= inputs.problem.required_params
    if estimator.algorithm not in GRADIENT:
        params["reg_lambda"] = get_least_restrictive_params(estimator)["reg_lambda"]
    validation = {"X_val": inputs.X_val, "y_val": inputs.y_val, "n_iter_no_change": 1}
    model = estimator.fit(X, y, n_estimators=MAX_ROUND_COUNT, **params, **validation)

    stages, losses = [], []
    for n_estimators in range(1, MAX_ROUND_COUNT):
        scores = estimator.fit(X, y, n_estimators=n_estimators, **params).predict_raw(inputs.X_val)
        stages.append(scores)
        losses.append(inputs.compute_losses(inputs.y_val, scores).mean())
        if len(losses) > 1 and losses[-1] > losses[-2] - MIN_LOSS_CHANGE:
            break
    if len(losses) < 3 or losses[-1] < losses[-2] + MIN_LOSS_CHANGE:
        estimator.raise_unsupported_error(
            "the validation loss of this implementation's scores has no strict minimum"
        )

    scores_by_option = {"best": stages[-2], "last": stages[-1]}
    options = detect_candidate_options(estimator, "early_stopping")
    assert_output_in(
        model,
        inputs.X_val,
        {f"early_stopping = {option}": scores_by_option[option] for option in options},
        f"training does not stop at the minimum validation loss, in round {len(losses) - 1}",
        lines=["validation loss after each round: " + " ".join(f"{loss:.4g}" for loss in losses)],
    )


@define_case("boosting.early-stopping/loss-of-huber", algorithms=GRADIENT, clauses=["loss.huber"])
def test_huber_validation_loss_is_robust_to_outlier(estimator: Estimator) -> None:
    """A validation loss of squared error although loss is huber.

    Each round reduces the residuals of 19 validation rows and increases that of one outlier.
    Squared error increases from round 1. Huber loss decreases, whether its delta is fixed or is a
    quantile of the training or validation residuals.
    """
    x, y = np.repeat([1, 2], [5, 6]), [*range(-18, -13), *range(14, 20)]
    params = {"loss": "huber", "n_estimators": 4, "learning_rate": 0.2, "max_depth": 1}
    validation = {"X_val": np.ones(20), "y_val": [-24] * 19 + [4000], "n_iter_no_change": 1}
    assert_output(
        estimator.fit(x, y, **params, **validation),
        [1, 2],
        estimator.fit(x, y, **params).predict_raw([1, 2]),
        "training stops early, although the Huber validation loss decreases in every round",
    )


@define_case(
    "boosting.early-stopping/loss-of-huber-is-continuous",
    algorithms=GRADIENT,
    clauses=["loss.huber"],
)
def test_huber_validation_loss_has_constant_term(estimator: Estimator) -> None:
    """A validation loss of delta * |y - F| beyond delta, without the term -delta**2 / 2.

    That loss increases within 7 rounds, and Huber loss does not, under each permitted delta.
    """
    problem = make_skewed_target_case(0.5, loss="huber", alpha=0.5).problem
    params = problem.required_params | {"n_estimators": 8, "max_depth": 1, "n_iter_no_change": 1}
    y_val = np.array([-21.0, -19, -18, -6, -6, -3, 11])
    verify_model(estimator.fit(problem.X, problem.y, X_val=np.ones(7), y_val=y_val, **params))
