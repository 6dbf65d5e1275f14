"""Tables keep their names, dtypes and values on the way to an algorithm, learner or tree."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.tree import DecisionTreeRegressor

import boostref
from boostref.ecosystem.estimators import Classifier, Regressor
from tests.reference.validation.algorithms import (
    BOOSTERS,
    REGRESSORS,
    fit_exact_histogram,
    make_composite_models,
    parametrize_by_name,
)
from tests.reference.validation.containers import NAMED_CONTAINERS, make_rows

COLORS = ["red", "green", "blue"] * 12
IS_GREEN = [int(color == "green") for color in COLORS]
CATEGORICAL_FRAMES = {
    "pandas": pd.DataFrame({"size": 1.0, "color": pd.Categorical(COLORS)}),
    "pandas Arrow": pa.table({"color": pa.array(COLORS).dictionary_encode()}).to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    "polars Categorical": pl.DataFrame({"color": pl.Series(COLORS, dtype=pl.Categorical)}),
    "polars Enum": pl.DataFrame({"color": pl.Series(COLORS, dtype=pl.Enum(COLORS[:3]))}),
    "pyarrow": pa.table({"color": pa.array(COLORS).dictionary_encode()}),
}


@parametrize_by_name("fit", make_composite_models(boostref.decision_tree))
def test_polars_columns_are_matched_by_name(fit):
    frame = pl.DataFrame({"a": [0, 1] * 10, "b": [5] * 20})
    predictions = fit(frame, [0, 10] * 10).predict(frame.select("b", "a"))
    assert predictions[:2] == pytest.approx([0, 10])


@parametrize_by_name("frame", CATEGORICAL_FRAMES)
@parametrize_by_name("fit", make_composite_models(fit_exact_histogram))
def test_learners_receive_categorical_dtypes(fit, frame):
    assert fit(frame, IS_GREEN).predict(frame) == pytest.approx(IS_GREEN)


@parametrize_by_name("make_table", NAMED_CONTAINERS)
def test_adaboost_learner_receives_column_names(make_table):
    table = make_table({"size": [1.0] * len(COLORS), "color": COLORS})
    learner = partial(fit_exact_histogram, categorical=["color"])
    model = boostref.adaboost(table, IS_GREEN, learner=learner)
    assert model.estimators[0].schema.names == ("size", "color")
    assert model.predict(table).tolist() == IS_GREEN


@pytest.mark.parametrize("make_table", [make_rows, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("name", ["adaboost", "bagging", "voting", "stacking", "blending"])
def test_scikit_learn_learner_accepts_the_learner_table(name, make_table):
    def fit_tree(X, y, sample_weight=None):
        return DecisionTreeRegressor(random_state=0).fit(X, y, sample_weight)

    table = make_table({"a": [0, 1] * 10, "b": [0.5] * 19 + [None]})
    model = make_composite_models(fit_tree)[name](table, [0, 10] * 10)
    assert model.predict(table) == pytest.approx([0, 10] * 10)


def test_learner_fitted_on_an_array_predicts_on_an_array():
    model = boostref.voting([[0], [1]], [0, 1], learners=[lambda X, y: lambda rows: rows[:, 0]])
    assert model.predict(pd.DataFrame({"a": [3, 4]})).tolist() == [3, 4]


def test_masked_structured_array_preserves_names_and_mask():
    records = np.array([(1, 5.0), (3, 5.0), (2, 5.0)], dtype=[("a", int), ("b", float)])
    X = np.ma.array(records, mask=[(0, 0), (0, 0), (1, 0)])
    model = boostref.voting(X, [0, 0, 9], learners=[boostref.decision_tree])
    assert model.predict(X[["b", "a"]]).tolist() == [0, 0, 9]
    assert model.predict([[2, 5], [None, 5]]).tolist() == [0, 9]


def test_series_rows_are_matched_by_name():
    model = boostref.decision_tree(pd.DataFrame({"a": [0, 1], "b": 5}), [0, 10])
    reordered_row = pd.Series({"b": 5, "a": 0})
    assert model.predict([reordered_row]).tolist() == [0]
    with pytest.raises(ValueError, match="must all have the same index"):
        model.predict([reordered_row, reordered_row[["a", "b"]]])


def test_lazy_frame_is_rejected():
    with pytest.raises(TypeError, match=r"X.collect\(\)"):
        boostref.decision_tree(pl.LazyFrame({"a": [0, 1]}), [0, 1])


@pytest.mark.parametrize("wrapper", [Regressor, Classifier])
@pytest.mark.parametrize("argument", ["y", "sample_weight"])
def test_wrapper_and_function_reject_masked_vector(wrapper, argument):
    arguments = {"X": [[0], [1]], "y": [0, 1], argument: np.ma.masked_equal([1, 999], 999)}
    with pytest.raises(ValueError, match=f"{argument} must .* row 1"):
        wrapper(boostref.decision_tree).fit(**arguments)


def test_wrapper_reads_masked_features_as_missing():
    X = np.ma.masked_equal([[1], [3], [2]], 2)
    model = Regressor(boostref.decision_tree).fit(X, [0, 0, 9])
    assert model.predict([[2], [np.nan]]).tolist() == [0, 9]
    assert model.predict(X).tolist() == [0, 0, 9]


def test_tree_predicts_one_value_for_each_row():
    X, y = [[row] for row in range(10)], [0] * 5 + [8] * 5
    model = boostref.gradient_boosting(X, y, n_estimators=1, learning_rate=1.0, max_depth=1)
    assert model.trees[0][0].predict(X).tolist() == [-4] * 5 + [4] * 5


@pytest.mark.parametrize("name", ["histogram_boosting", "ordered_boosting"])
def test_tree_reads_names_categories_and_derived_features(name):
    frame = pd.DataFrame({"size": range(len(COLORS)), "color": pd.Categorical(COLORS)})
    fitted = BOOSTERS[name](frame, IS_GREEN)
    query = frame[["color", "size"]][::-1]
    for model in (fitted, boostref.from_json(boostref.to_json(fitted))):
        total = model.base_scores[0] + sum(tree.predict(query) for (tree,) in model.trees)
        assert total == pytest.approx(fitted.predict(query))


UNUSUAL_NAMES = {
    "NaN": lambda: pd.Index([1.0, np.nan]),
    "NaN in a MultiIndex": lambda: pd.MultiIndex.from_tuples([("a", 1.0), ("a", np.nan)]),
    "methods of other containers": lambda: pd.Index(["collect", "toarray"]),
}


@parametrize_by_name("make_names", UNUSUAL_NAMES)
@parametrize_by_name("fit", REGRESSORS)
def test_column_names_do_not_change_predictions(fit, make_names):
    rows, y = [[float(row % 3), float(row)] for row in range(8)], list(range(8))
    expected = fit(rows, y).predict(rows).tolist()
    model = fit(pd.DataFrame(rows, columns=make_names()), y)
    loaded_model = boostref.from_json(boostref.to_json(getattr(model, "model_", model)))
    for fitted_model in (model, loaded_model):
        assert fitted_model.predict(pd.DataFrame(rows, columns=make_names())).tolist() == expected


@pytest.mark.parametrize("fit", [boostref.decision_tree, boostref.voting])
def test_named_tuples_with_reordered_fields_are_rejected(fit):
    X = pd.DataFrame({"a": [0, 1, 2], "b": 5})
    model = fit(X, [0, 10, 20])
    assert model.predict(list(X.itertuples(index=False))).tolist() == model.predict(X).tolist()
    with pytest.raises(ValueError, match=r"\['a', 'b'\] in that order, not \['b', 'a'\]"):
        model.predict(list(X[["b", "a"]].itertuples(index=False)))


def test_error_names_the_type_of_an_unsupported_container():
    with pytest.raises(ValueError, match=r"X must be a table .* not a value of type dict"):
        boostref.decision_tree({"a": [0, 1]}, [0, 1])
    with pytest.raises(ValueError, match=r"y must contain .* not a value of type map"):
        boostref.decision_tree([[0], [1]], map(float, "01"))
