"""Smoke tests: detect a defect of the adapter before it fails many other cases.

A smoke test fails only on a pattern whose cause it can show, by a control fit wherever another
defect gives the same pattern. Any other incorrect result is left to the other cases.
"""

from itertools import product
from typing import Any

import numpy as np
import pytest

from boostcheck.assertions.undeclared_parameters import (
    assert_disabled_if_undeclared,
    assert_fixed_limit,
)
from boostcheck.contract import Array, get_parameters
from boostcheck.contract.algorithms import ADABOOST, BOOSTERS, TREES
from boostcheck.contract.cases import define_case, define_case_param
from boostcheck.contract.fixed_limits import FIXED_LIMITS
from boostcheck.datasets.problems import supports_regression
from boostcheck.errors import InputRejectedError
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.ignored_parameters import is_parameter_ignored
from boostcheck.probing.probe_functions import fit_unregularized_model

# Four features of -1 or 1, with decreasing coefficients. Every level of a tree, and every stump
# of a booster, splits on the next feature, and so doubles the number of distinct predictions. Each
# row is repeated so that a fixed penalty does not prevent a split.
SIGNS = np.array(list(product((-1.0, 1.0), repeat=4)))
ROWS = np.repeat(SIGNS, 16, axis=0)
TARGETS = ROWS @ [20, 16, 14, 13]


def compute_smoke_test_outputs(estimator: Estimator, y: Any = TARGETS, **params: Any) -> Array:
    """Return the outputs on `SIGNS` of a fit to `ROWS`, or zeros if the input is rejected."""
    if estimator.traits.has_signed_labels:
        y = np.where(ROWS @ [4, 3, 2, 2] > 0, 1, -1)
    try:
        model = fit_unregularized_model(estimator, ROWS, y, **params)
        return model.predict_raw(SIGNS) if model.has_output("raw") else model.predict_labels(SIGNS)
    except InputRejectedError:
        return np.zeros(len(SIGNS))
    except MismatchError as error:
        estimator.raise_unsupported_error(f"the smoke test is inconclusive: {error}")


def count_distinct_outputs(values: Array) -> int:
    return len(np.unique(values.round(3), axis=0))


def assert_parameter_has_effect(
    estimator: Estimator, name: str, first: Array, second: Array, values_description: str
) -> None:
    """Assert that two values of `name` give different outputs, here or on generated problems."""
    if count_distinct_outputs(first) == 1 or not np.array_equal(first, second):
        return
    is_classification = not supports_regression(estimator)
    if name != "loss" and not is_parameter_ignored(estimator, name, is_classification):
        estimator.raise_unsupported_error(
            f"the smoke test is inconclusive: {values_description} give the same predictions, "
            f"but further fits do not show that {name} is ignored"
        )
    raise MismatchError(
        f"{name} is ignored: {values_description} give the same predictions",
        lines=[
            f"pass {name} to the implementation, or remove it from the adapter's signature",
            "if the implementation always uses one value, declare "
            f'FIXED = {{"{estimator.algorithm}": {{"{name}": VALUE}}}}',
        ],
    )


def assert_parameter_counts_from_one(
    estimator: Estimator, name: str, unit: str, outputs: list[Array]
) -> None:
    """Assert that `outputs`, from fits with `name` = 1, 2 and 3, show no off-by-one error."""
    assert_parameter_has_effect(estimator, name, outputs[0], outputs[2], "1 and 3")
    counts = [count_distinct_outputs(output) for output in outputs]
    counts_line = f"distinct predictions for {name} = 1, 2, 3: {counts}; expected [2, 4, 8]"
    if counts[:2] == [4, 8] or counts[1:] == [8, 16]:
        hint = f"if the implementation counts from 0, pass it {name} - 1"
        raise MismatchError(
            f"{name} is off by one: the model behaves as if it had {name} + 1 {unit}s",
            lines=[counts_line, hint],
        )
    if unit == "level" and counts == [1, 2, 3]:
        raise MismatchError(
            f"{name} is interpreted as a number of leaves: {name}=3 produces 3 leaves",
            lines=[counts_line],
        )
    if counts == [1, 2, 4]:
        extra_unit = "root" if unit == "level" else "base score"
        hint = f"if the implementation also counts the {extra_unit}, pass it {name} + 1"
        raise MismatchError(
            f"{name} is off by one: the model behaves as if it had {name} - 1 {unit}s",
            lines=[counts_line, hint],
        )


@define_case("tree.max-depth/wiring-a-stump-is-depth-1", algorithms=TREES, is_smoke_test=True)
def test_max_depth_counts_split_levels(estimator: Estimator) -> None:
    """A max_depth that is off by one, interpreted as a leaf count, or ignored."""
    # The default max_leaf_nodes follows max_depth, which would mask an extra level.
    leaf_limit = (
        {"max_leaf_nodes": len(SIGNS)}
        if estimator.supports_value("max_leaf_nodes", len(SIGNS))
        else {}
    )
    outputs = [
        compute_smoke_test_outputs(estimator, max_depth=depth, **leaf_limit) for depth in (1, 2, 3)
    ]
    assert_parameter_counts_from_one(estimator, "max_depth", "level", outputs)


@define_case(
    "boosting.rounds/wiring-one-round-is-one-tree", algorithms=BOOSTERS, is_smoke_test=True
)
def test_n_estimators_counts_rounds(estimator: Estimator) -> None:
    """An n_estimators that is off by one, or ignored."""
    outputs = [
        compute_smoke_test_outputs(estimator, n_estimators=n, max_depth=1) for n in (1, 2, 3)
    ]
    assert_parameter_counts_from_one(estimator, "n_estimators", "round", outputs)


@define_case(
    "adaboost.score/wiring-one-round-is-one-stump", algorithms=ADABOOST, is_smoke_test=True
)
def test_n_estimators_counts_stumps(estimator: Estimator) -> None:
    """An n_estimators of AdaBoost that is off by one, or ignored."""
    outputs = [compute_smoke_test_outputs(estimator, n_estimators=n) for n in (1, 2, 3)]
    if np.isin(outputs[2], (-1, 0, 1)).all():
        estimator.raise_unsupported_error(
            "the number of rounds cannot be inferred from labels", "the model's predict_raw"
        )
    assert_parameter_counts_from_one(estimator, "n_estimators", "round", outputs)


RAW_SCORES_HINT = (
    "return the additive score before the link or sign function, or return an object "
    "that has only predict, so that only labels are checked"
)


def assert_scores_are_not_labels(scores: Array, labels: tuple[int, ...]) -> None:
    if len(np.unique(scores)) == 2 and np.isin(scores, labels).all():
        raise MismatchError(
            f"labels are returned instead of raw scores: predict_raw returns only {labels}",
            lines=[RAW_SCORES_HINT],
        )


def resemble_probabilities(scores: Array) -> bool:
    return bool(0 <= scores.min() < 0.5 < scores.max() <= 1)


def assert_scores_are_not_probabilities(estimator: Estimator, x: list[int], y: list[int]) -> None:
    """Assert that scores within [0, 1] do not converge to the class fractions, 1/8 and 7/8.

    Small steps from a base score of 0.5 are also within [0, 1], and so is a least-squares fit.
    """
    scores = fit_unregularized_model(estimator, x, y, loss="log_loss").predict_raw([1, 2])
    assert_scores_are_not_labels(scores, (0, 1))
    if not resemble_probabilities(scores):
        return
    model = fit_unregularized_model(
        estimator,
        x,
        y,
        loss="log_loss",
        n_estimators=estimator.get_nearest_value("n_estimators", 100),
    )
    has_converged = np.allclose(model.predict_raw([1, 2]), [1 / 8, 7 / 8], atol=0.02)
    step = model.params["learning_rate"] * 8 / (8 + model.params.get("reg_lambda", 0))
    if not has_converged or np.allclose(scores, 0.5 + step * np.array([-3 / 8, 3 / 8])):
        estimator.raise_unsupported_error(
            "the smoke test is inconclusive: predict_raw is within [0, 1], "
            "but further fits do not show that it is a probability"
        )
    raise MismatchError(
        "probabilities are returned instead of raw scores: "
        "predict_raw converges to the fraction of positives, not to its log odds",
        lines=[RAW_SCORES_HINT],
    )


@define_case(
    "boosting.link/wiring-raw-scores-of-two-classes", algorithms=BOOSTERS, is_smoke_test=True
)
def test_binary_scores_are_raw(estimator: Estimator) -> None:
    """Probabilities or labels that are returned instead of log odds."""
    x, y = [1] * 8 + [2] * 8, [0] * 7 + [1, 0] + [1] * 7
    try:
        assert_scores_are_not_probabilities(estimator, x, y)
    except MismatchError as error:
        if error.details.is_general:
            estimator.raise_unsupported_error(f"the smoke test is inconclusive: {error}")
        raise
    except InputRejectedError as error:
        estimator.raise_unsupported_error(f"the smoke test is inconclusive: {error}")


@define_case(
    "boosting.link/wiring-raw-scores-of-three-classes", algorithms=BOOSTERS, is_smoke_test=True
)
def test_multiclass_scores_are_raw(estimator: Estimator) -> None:
    """Softmax probabilities that are returned instead of raw scores."""
    labels = np.digitize(TARGETS, [-20, 20])
    scores = compute_smoke_test_outputs(estimator, labels, loss="log_loss", max_depth=1)
    if scores.ndim != 2 or scores.min() < 0 or not np.allclose(scores.sum(axis=1), 1):
        return
    # Small steps from the class fractions also sum to 1. After many rounds, one score is negative.
    round_count = estimator.get_nearest_value("n_estimators", 30)
    scores = compute_smoke_test_outputs(
        estimator, labels, loss="log_loss", max_depth=1, n_estimators=round_count
    )
    if scores.min() >= 0 and scores.max() > 0.9 and np.allclose(scores.sum(axis=-1), 1):
        raise MismatchError(
            "probabilities are returned instead of raw scores: each predict_raw row sums to 1",
            lines=["return the scores before the softmax"],
        )


@define_case("adaboost.score/wiring-raw-scores", algorithms=ADABOOST, is_smoke_test=True)
def test_adaboost_scores_are_raw(estimator: Estimator) -> None:
    """Labels or probabilities that are returned instead of the weighted vote."""
    if not fit_unregularized_model(estimator, [1, 1, 1, 2], [1, 1, -1, -1]).has_output("raw"):
        estimator.raise_unsupported_error("the model has no predict_raw", "the model's predict_raw")
    scores = compute_smoke_test_outputs(estimator, n_estimators=3)
    assert_scores_are_not_labels(scores, (-1, 0, 1))
    # Negating a row negates every stump's vote, and turns a probability p into 1 - p.
    if resemble_probabilities(scores) and np.allclose(scores + scores[::-1], 1):
        raise MismatchError(
            "predict_raw is within [0, 1] and centered on 0.5; a weighted vote is centered on 0",
            lines=[RAW_SCORES_HINT],
        )


# For each parameter: its clause, and two values that must give different predictions.
PARAMETER_VALUES = {
    "learning_rate": ("boosting.learning-rate", 1.0, 0.5),
    "loss": ("loss.binary-log-loss", "squared_error", "log_loss"),
    "init": ("boosting.start", "best_constant", "zero"),
    "sample_weight": ("data.weights", None, np.where(ROWS.sum(axis=1) > 0, 3.0, 2.0)),
    "max_leaf_nodes": ("tree.leaf-wise", 4, 3),
    "min_samples_leaf": ("tree.min-samples-leaf", 1, 100),
    "reg_lambda": ("newton.leaf-value", 1.0, 50.0),
    "reg_alpha": ("newton.l1", 0.0, 8.0),
    "gamma": ("newton.gamma", 0.0, 1000.0),
    "min_child_weight": ("newton.min-child-weight", 0.0, 100.0),
    "max_delta_step": ("newton.max-step", 0.0, 0.0625),
}
PARAMETER_CASES = [
    define_case_param(
        f"{clause}/wiring-{name.replace('_', '-')}-has-an-effect",
        name,
        algorithms=[algorithm for algorithm in TREES if name in get_parameters(algorithm)],
        description=f"An implementation that ignores {name}, "
        "or uses a value of it that the adapter does not declare.",
        is_smoke_test=True,
    )
    for name, (clause, _, _) in PARAMETER_VALUES.items()
]


@pytest.mark.parametrize("name", PARAMETER_CASES)
def test_parameter_has_effect(estimator: Estimator, name: str) -> None:
    assert_disabled_if_undeclared(estimator, name)
    values = PARAMETER_VALUES[name][1:]
    params = {"max_depth": estimator.get_nearest_value("max_depth", 2)}
    if name == "learning_rate":  # An unscaled first tree is a different defect.
        params["n_estimators"] = estimator.get_nearest_value("n_estimators", 2)
    if name == "init":
        params["learning_rate"] = 0.5
    first, second = (
        compute_smoke_test_outputs(estimator, TARGETS > 5, **params, **{name: value})
        for value in values
    )
    values_description = (
        "weighted and unweighted rows" if name == "sample_weight" else "{} and {}".format(*values)
    )
    assert_parameter_has_effect(estimator, name, first, second, values_description)


@pytest.mark.parametrize(
    "name",
    [
        define_case_param(
            f"{clause}/wiring-{name.replace('_', '-')}-is-declared",
            name,
            algorithms=FIXED_LIMITS[name].algorithms,
            description=f"A value of {name} that the adapter does not declare in FIXED.",
            is_smoke_test=True,
        )
        for name, clause in [
            ("min_samples_leaf", "adaboost.stump"),
            ("min_samples_bin", "tree.best-split"),
            ("hessian_floor", "newton.leaf-value"),
        ]
    ],
)
def test_fixed_limit_is_declared(estimator: Estimator, name: str) -> None:
    assert_fixed_limit(estimator, name)
