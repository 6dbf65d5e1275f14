"""Categorical columns in common containers, and defaults that do not overfit identifiers."""

import math
from functools import partial

import numpy as np
import pytest

import boostref
from boostref.core.random import Generator
from tests.reference.algorithms.training_functions import parametrize_fit

SHARED_PARAMS = {"n_estimators": 8, "learning_rate": 0.7, "max_depth": 2, "categorical": [0]}
BOOSTERS = {
    "histogram": partial(boostref.histogram_boosting, min_samples_leaf=1, **SHARED_PARAMS),
    "ordered": partial(boostref.ordered_boosting, **SHARED_PARAMS),
}


@parametrize_fit({"histogram": boostref.histogram_boosting, "ordered": boostref.ordered_boosting})
def test_identifier_column_has_zero_importance_by_default(fit):
    rng = Generator(0)
    X = [[f"id{row}", row % 2] for row in range(80)]
    y = [row % 2 + rng.draw_index(100) / 50 for row in range(80)]
    identifier_importance, signal_importance = fit(
        X, y, categorical=[0], n_estimators=3
    ).importance()
    assert identifier_importance == 0 < signal_importance


@pytest.mark.parametrize("sign", [1, -1])
def test_rare_categories_are_merged_into_one_bin(sign):
    X = [["a"]] * 6 + [["b"]] * 6 + [["x"], ["y"], ["z"]]
    y = [0] * 12 + [sign * 9, sign * 9, 0]
    params = {"n_estimators": 1, "learning_rate": 1, "max_depth": 1, "min_samples_leaf": 2}
    fit = partial(boostref.histogram_boosting, X, y, categorical=[0], **params)
    assert fit().predict(X[-4:]) == pytest.approx([0, sign * 6, sign * 6, sign * 6])
    assert fit(min_samples_category=1).predict(X[-4:]) == pytest.approx(y[-4:])


@parametrize_fit(BOOSTERS)
@pytest.mark.parametrize("values", [[(1, 2), (3, 4), (5, 6)], [None, "a", b"a"], [1, "1", (1,)]])
def test_categories_accept_any_hashable_type(fit, values):
    rows = [[value] for value in values]
    for model in (
        fit(rows * 12, [0, 1, 2] * 12),
        boostref.voting(rows * 12, [0, 1, 2] * 12, learners=[fit]),
    ):
        assert np.round(model.predict(rows)).tolist() == [0, 1, 2]


@parametrize_fit(BOOSTERS)
def test_equal_values_map_to_same_category(fit):
    assert fit([[1], [1.0], [True], [2]], [0, 1, 2, 3]).schema.categories == {0: (1, 2)}


@parametrize_fit(BOOSTERS)
def test_pandas_na_in_list_is_read_as_missing(fit):
    pandas = pytest.importorskip("pandas")
    y, pandas_rows = [0, 5, 9] * 4, [["a", 1], [pandas.NA, pandas.NA], [pandas.NaT, 2]] * 4
    builtin_rows = [["a", 1], [None, math.nan], [None, 2]] * 4
    assert boostref.to_json(fit(pandas_rows, y)) == boostref.to_json(fit(builtin_rows, y))


@parametrize_fit(BOOSTERS)
def test_categorical_dtype_is_detected(fit):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"kind": pandas.Categorical(["a", "b"])})
    assert fit(frame, [0, 1], categorical=None).schema.categories == {0: ("a", "b")}


@parametrize_fit(BOOSTERS)
def test_category_errors_include_hints(fit):
    with pytest.raises(
        ValueError, match=r"row 0 contains 'a'; encode it as numbers, or .* categorical"
    ):
        fit([["a"], ["b"]], [0, 1], categorical=[])
    with pytest.raises(ValueError, match='for labels, set loss="log_loss"'):
        fit([["a"], ["b"]], ["no", "yes"])
    with pytest.raises(TypeError, match="X column 0 must contain hashable categories, but row 1"):
        fit([["a"], [(1, [2])]], [0, 1])
