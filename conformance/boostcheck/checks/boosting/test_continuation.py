"""Continued training: an earlier model is passed as `init_model`."""

from typing import Any

import numpy as np

from boostcheck.assertions.equivalence import assert_models_equivalent
from boostcheck.assertions.outputs import assert_output
from boostcheck.contract.algorithms import ADABOOST, BOOSTERS
from boostcheck.contract.cases import define_case
from boostcheck.datasets.generator import generate_problem
from boostcheck.datasets.grids import make_sign_grid
from boostcheck.implementation.estimator import Estimator
from boostcheck.probing.determinism import skip_if_ties_are_random


def get_stump_params(estimator: Estimator) -> dict[str, Any]:
    preferred = {"max_depth": 1, "learning_rate": 0.5, "reg_lambda": 0.0}
    return {name: estimator.get_nearest_value(name, value) for name, value in preferred.items()}


def assert_continuation_equals_one_fit(estimator: Estimator) -> None:
    """Compare 2 rounds, continued by 1 and then by 2, with 5 rounds."""
    problem = generate_problem(172, supported_by=estimator, level_count=12)
    problem = problem.with_preferred_params(max_depth=2)
    init_model = {"n_estimators": 1, "init_model": {"n_estimators": 2}}
    continued = problem.with_required_params(n_estimators=2, init_model=init_model)
    model = continued.fit_estimator(estimator)
    expected = problem.with_required_params(n_estimators=5).fit_estimator(estimator)
    summary = "2 rounds, continued by 1 and then by 2, differ from 5 rounds"
    assert_models_equivalent(expected, model, problem.X, summary)


@define_case("boosting.init-model/continued-twice", algorithms=BOOSTERS)
def test_boosting_continues_twice(estimator: Estimator) -> None:
    """A continued model loses the rounds of its own init_model when it is continued."""
    assert_continuation_equals_one_fit(estimator)


@define_case("adaboost.init-model/continued-twice", algorithms=ADABOOST)
def test_adaboost_continues_twice(estimator: Estimator) -> None:
    """The sample weights are restored from the last stump only."""
    assert_continuation_equals_one_fit(estimator)


@define_case("adaboost.init-model/after-zero-error", algorithms=ADABOOST)
def test_adaboost_continuation_equals_one_fit_at_zero_error(estimator: Estimator) -> None:
    """A stump without error ends a single fit, but a continued fit adds another, or the reverse."""
    x, y = np.repeat([[0, 1], [-1, 1]], 4, axis=1)
    model = estimator.fit(x, y, n_estimators=2, init_model={"n_estimators": 1})
    expected = estimator.fit(x, y, n_estimators=3).predict_raw([0, 1])
    assert_output(model, [0, 1], expected, "1 round, continued by 2, differs from 3 rounds")


@define_case("boosting.init-model/new-rows", algorithms=BOOSTERS)
def test_boosting_continues_on_new_rows(estimator: Estimator) -> None:
    """The earlier trees are applied to the bins of the new rows, or stored scores are reused."""
    earlier: dict[str, Any] = {
        "X": [0, 1, 2, 3, 4, 5],
        "y": [1, 4, 2, 30, 38, 35],
        "n_estimators": 1,
    }
    x, y = np.array([4.0, 4, 4, 5, 5, 5]), np.array([8.0, 3, 7, 50, 61, 54])
    params = get_stump_params(estimator)
    model = estimator.fit(x, y, init_model=earlier, **params)
    initial_model = estimator.fit(**earlier, **params)
    skip_if_ties_are_random(initial_model, initial_model.X)
    scores = initial_model.predict_raw(x)
    steps = (y - scores).reshape(2, 3).sum(axis=1) / (3 + params["reg_lambda"])
    expected = scores + params["learning_rate"] * np.repeat(steps, 3)
    assert_output(model, x, expected, "the added tree does not fit the residuals of init_model")


@define_case(
    "boosting.init-model/trees-without-a-split", algorithms=BOOSTERS, allows_rejection=True
)
def test_boosting_continues_from_unsplit_trees(estimator: Estimator) -> None:
    """An earlier tree that is a single leaf cannot be read, or changes the added tree."""
    # The targets have mean 0, so every earlier score is 0.
    earlier: dict[str, Any] = {"X": np.zeros(8), "y": np.resize([-1, 1], 8), "n_estimators": 2}
    x = np.repeat([0.0, 1.0], 4)
    params = get_stump_params(estimator)
    model = estimator.fit(x, 16 * x - 8, init_model=earlier, **params)
    expected = params["learning_rate"] * np.array([-32, 32]) / (4 + params["reg_lambda"])
    assert_output(model, [0, 1], expected, "the added tree does not fit the targets -8 and 8")


@define_case("boosting.init-model/split-of-new-residuals", algorithms=BOOSTERS)
def test_added_tree_splits_on_residuals_of_new_rows(estimator: Estimator) -> None:
    """On new rows, the split search omits the earlier trees, or refits their leaf values."""
    earlier_X, X = make_sign_grid(2, repeat_count=8), make_sign_grid(2, repeat_count=16)
    earlier: dict[str, Any] = {"X": earlier_X, "y": 64 * earlier_X[:, 0], "n_estimators": 1}
    estimator.capabilities.skip_unless_opted_in({"init_model": earlier})
    params = get_stump_params(estimator)
    scores = estimator.fit(**earlier, **params).predict_raw(X)
    # The targets depend mostly on x0, and the residuals only on x1.
    model = estimator.fit(X, scores + 4 * X[:, 1], init_model=earlier, **params)
    steps = 4 * X[:, 1] * 32 / (32 + params["reg_lambda"])
    expected = scores + params["learning_rate"] * steps
    assert_output(model, X, expected, "the added tree does not split on the residuals' feature x1")
