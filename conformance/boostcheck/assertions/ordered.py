"""Fitting functions, expected values and assertions for the checks of ordered boosting."""

from typing import Any

import numpy as np
import pytest
from numpy.typing import ArrayLike

from boostcheck.assertions.outputs import assert_output
from boostcheck.contract import Array
from boostcheck.contract.algorithms import ORDERED
from boostcheck.contract.cases import define_case_param
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostref.core.random import Generator

MODE_CLAUSES = {"ordered": "ordered.doubling", "prefix": "ordered.prefix-models"}


def parametrize_modes(
    name: str, description: str, clause: str | None = None
) -> pytest.MarkDecorator:
    """Parametrize a check over `mode`. The default `clause` is the one that defines each mode."""
    cases = [
        define_case_param(
            f"{clause or mode_clause}/{mode}-{name}",
            mode,
            algorithms=ORDERED,
            description=description,
        )
        for mode, mode_clause in MODE_CLAUSES.items()
    ]
    return pytest.mark.parametrize("mode", cases)


def compute_leaf_values(leaf_keys: Array, y: Array, reg_lambda: float) -> Array:
    """Return each row's leaf value. Rows with equal `leaf_keys` are in the same leaf."""
    is_same_leaf = (leaf_keys[:, None, :] == leaf_keys[None, :, :]).all(axis=2)
    return np.array(is_same_leaf @ y / (is_same_leaf.sum(axis=1) + reg_lambda))


def fit_categorical_model(
    estimator: Estimator, X: ArrayLike, y: ArrayLike, **params: Any
) -> FittedModel:
    """Fit, by default, one stump with the minimum `reg_lambda` and feature 0 as categorical."""
    defaults = {
        "categorical": [0],
        "max_depth": 1,
        "reg_lambda": estimator.get_nearest_value("reg_lambda", 0.0),
    }
    return estimator.fit(X, y, **(defaults | params))


def fit_shuffled_model(
    estimator: Estimator, X: ArrayLike, y: ArrayLike, **params: Any
) -> FittedModel:
    """Fit shuffled categorical rows. In periodic order, each target predicts the next."""
    order = Generator(0).draw_permutation(range(np.size(y)))
    return fit_categorical_model(estimator, np.asarray(X)[order], np.asarray(y)[order], **params)


def assert_constant_scores(model: FittedModel, summary: str, explanation: str) -> None:
    """Assert that all training rows have the same raw score."""
    scores = model.predict_raw(model.X)
    expected = np.broadcast_to(scores.mean(axis=0), scores.shape)
    assert_output(model, model.X, expected, summary, lines=[explanation])


def assert_scores_near_targets(
    model: FittedModel, rows: ArrayLike, targets: Array, summary: str
) -> None:
    """Assert that the scores of categories with a constant target of -1 or +1 are within 0.5."""
    explanation = "only a category's first rows have uninformative statistics; the tolerance is 0.5"
    assert_output(model, rows, targets, summary, tolerance=0.5, lines=[explanation])
