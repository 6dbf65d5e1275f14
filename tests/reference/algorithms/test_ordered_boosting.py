"""The behavior of `ordered_boosting` beyond its clauses."""

import numpy as np
import pytest

import boostref
from boostref.core.random import Generator

CATEGORIES = ["ant", ("bee", 1), 2.5, frozenset("c"), None]
EFFECTS = [0.0, 8.0, 0.0, 8.0, 4.0]


def make_dataset(row_count, seed):
    """The target follows the last column, a category of mixed types; the first is noise."""
    rng = Generator(seed)
    category_indices = [rng.draw_index(len(CATEGORIES)) for _ in range(row_count)]
    X = np.empty((row_count, 2), dtype=object)
    for row, index in enumerate(category_indices):
        X[row, 0], X[row, 1] = rng.draw_uniform(), CATEGORIES[index]
    return X, np.array([EFFECTS[index] + 0.1 * rng.draw_normal() for index in category_indices])


def fit_model(X, y, **params):
    defaults = {"categorical": [1], "n_estimators": 8, "learning_rate": 0.5, "max_depth": 2}
    return boostref.ordered_boosting(X, y, **defaults | params)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"mode": "ordered", "subsample": 0.7},
        {"mode": "prefix", "n_permutations": 1, "max_bins": 16},
        {"max_one_hot": 5, "max_depth": 3},
        {"random_strength": 1, "bagging_temperature": 1},
    ],
)
def test_hashable_and_missing_categories_are_learned(params):
    X_new, y_new = make_dataset(50, seed=1)
    assert np.abs(fit_model(*make_dataset(150, seed=0), **params).predict(X_new) - y_new).max() < 1


def test_target_statistic_importance_is_attributed_to_source_column():
    noise, category = fit_model(*make_dataset(150, seed=0), max_combination=1).importance()
    assert category > 10 * abs(noise)


def test_validation_set_uses_prediction_time_statistics():
    X_val, y_val = make_dataset(40, seed=1)
    model = fit_model(*make_dataset(100, seed=0), X_val=X_val, y_val=y_val)
    losses = [np.mean((scores - y_val) ** 2) / 2 for scores in model.staged_predict_raw(X_val)]
    assert [record.validation_loss for record in model.history] == pytest.approx(losses, rel=1e-12)


def test_zero_weight_row_is_excluded_from_permutations_and_statistics():
    X, y = make_dataset(80, seed=0)
    weights = np.arange(80) % 4 > 0
    weighted = fit_model(X, y, sample_weight=weights, mode="ordered")
    filtered = fit_model(X[weights], y[weights], mode="ordered")
    assert weighted.predict(X).tolist() == filtered.predict(X).tolist()


def test_seeded_prediction_matches_recording():
    """The expected value was recorded from the reference, so this checks only determinism."""
    X, y = make_dataset(60, seed=0)
    model = fit_model(
        X, y, mode="ordered", random_strength=1, bagging_temperature=1, random_state=7
    )
    assert model.predict(X[:1])[0] == pytest.approx(0.21931324807492852, rel=1e-12)
