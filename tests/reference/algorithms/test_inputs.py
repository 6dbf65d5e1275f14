"""Invalid input is rejected by name, valid input of any type works, and none is mutated."""

import copy
import dataclasses
import math

import numpy as np
import pytest

import boostref
from tests.reference.algorithms.training_functions import (
    BOOSTERS,
    CLASSIFIERS,
    REGRESSORS,
    parametrize_fit,
)

X = [[1, 8], [2, 3], [3, 5], [4, 1], [5, 7], [6, 2]]
Y = [0, 0, 1, 1, 1, 0]
ALL_MODELS = REGRESSORS | {f"{name}-classifier": fit for name, fit in CLASSIFIERS.items()}

INVALID_DATA = {
    "flat X": ({"X": [1, 2, 3, 4, 5, 6]}, "X must be a table"),
    "ragged X": ({"X": [*X[:-1], [6]]}, "X must be a table"),
    "three-dimensional X": ({"X": np.zeros((6, 2, 2))}, "X must be a table"),
    "no features": ({"X": np.zeros((6, 0))}, "X must be a table"),
    "no rows": ({"X": np.zeros((0, 2)), "y": []}, "X has no rows"),
    "text in X": ({"X": [*X[:-1], [6, "two"]]}, "X column 1 .* row 5 contains 'two'"),
    "complex X": ({"X": np.array(X) * 1j}, "X column 0 must contain real numbers"),
    "dates in X": (
        {"X": np.array(X).astype("datetime64[ns]")},
        "X column 0 has the date or duration",
    ),
    "short y": ({"y": Y[:-1]}, "y must contain one value for each of the 6 rows"),
    "column y": ({"y": [[label] for label in Y]}, "y must contain one value"),
    "NaN in y": ({"y": [*Y[:-1], math.nan]}, "y must .* row 5"),
    "None in y": ({"y": [*Y[:-1], None]}, "y must .* row 5"),
    "infinite y": ({"y": [*Y[:-1], math.inf]}, "y must .* row 5"),
    "short weights": ({"sample_weight": [1, 1]}, "sample_weight must contain one value"),
    "negative weight": ({"sample_weight": [1, 1, -1, 1, 1, 1]}, "sample_weight .* row 2"),
    "NaN weight": ({"sample_weight": [1, math.nan, 1, 1, 1, 1]}, "sample_weight .* row 1"),
    "zero weights": ({"sample_weight": [0] * 6}, "sample_weight is zero for every row"),
    "tiny weights": ({"sample_weight": [1e-200] * 6}, "sample_weight is below"),
}


@parametrize_fit(ALL_MODELS)
@pytest.mark.parametrize(("overrides", "message"), INVALID_DATA.values(), ids=INVALID_DATA.keys())
def test_invalid_data_error_names_argument(fit, overrides, message):
    with pytest.raises(ValueError, match=message):
        fit(**{"X": X, "y": Y} | overrides)


@parametrize_fit(BOOSTERS)
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_estimators", 0),
        ("n_estimators", 2.5),
        ("n_estimators", True),
        ("n_estimators", None),
        ("learning_rate", 0),
        ("learning_rate", math.nan),
        ("learning_rate", "0.1"),
        ("max_depth", -1),
        ("loss", "hinge"),
        ("init", "mean"),
        ("random_state", 1.5),
        ("n_iter_no_change", 2),
        ("callback", "print"),
        ("record", "yes"),
        ("X_val", X),
    ],
)
def test_invalid_parameter_error_names_parameter(fit, name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        fit(X, Y, **{name: value})


@parametrize_fit(BOOSTERS)
def test_unknown_parameter_error_suggests_closest_name(fit):
    with pytest.raises(TypeError, match="'learningrate'; did you mean 'learning_rate'"):
        fit(X, Y, learningrate=0.5)


@parametrize_fit(ALL_MODELS)
@pytest.mark.parametrize("dtype", [np.int64, np.uint8, np.float32, object])
def test_predictions_are_invariant_to_numeric_dtype(fit, dtype):
    weights = [1, 2, 1, 3, 1, 2]
    from_lists = fit(X, Y, sample_weight=weights).predict_raw(X)
    X_typed, y_typed, weights_typed = (np.array(values, dtype=dtype) for values in (X, Y, weights))
    from_arrays = fit(X_typed, y_typed, sample_weight=weights_typed).predict_raw(X_typed)
    assert from_arrays.tolist() == from_lists.tolist()


@parametrize_fit(BOOSTERS)
def test_float32_parameter_preserves_precision(fit):
    actual = fit(X, Y, learning_rate=np.float32(0.5)).predict_raw(X)
    assert actual.tolist() == fit(X, Y, learning_rate=0.5).predict_raw(X).tolist()


@parametrize_fit(CLASSIFIERS)
@pytest.mark.parametrize("names", [("no", "yes"), (False, True), (-1, 1), (3.0, 7.0)])
def test_predict_returns_original_labels(fit, names):
    class_indices = fit(X, Y).predict(X).tolist()
    predicted = fit(X, [names[label] for label in Y]).predict(X).tolist()
    assert predicted == [names[label] for label in class_indices]
    assert {type(label) for label in predicted} == {type(names[0])}


@parametrize_fit(CLASSIFIERS)
def test_classifier_rejects_continuous_target(fit):
    with pytest.raises(ValueError, match=r"y must contain labels, .* continuous value 0\.5"):
        fit(X, [0, 1, 0.5, 1, 0, 1])


@parametrize_fit(ALL_MODELS)
def test_inputs_are_neither_mutated_nor_retained(fit):
    inputs = [np.array(X, dtype=float), np.array(Y, dtype=float), np.arange(1.0, 7.0)]
    before = copy.deepcopy(inputs)
    model = fit(inputs[0], inputs[1], sample_weight=inputs[2])
    predictions = model.predict_raw(inputs[0]).tolist()
    assert [array.tolist() for array in inputs] == [array.tolist() for array in before]
    for array in inputs:
        array[...] = 0
    assert model.predict_raw(X).tolist() == predictions


@parametrize_fit(ALL_MODELS)
def test_models_are_frozen_and_can_be_copied(fit):
    model = fit(X, Y)
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.classes = None
    assert copy.deepcopy(model).predict_raw(X).tolist() == model.predict_raw(X).tolist()


@parametrize_fit(ALL_MODELS)
def test_predict_validates_feature_count_and_accepts_empty_table(fit):
    model = fit(X, Y)
    with pytest.raises(ValueError, match="X has 3 features, but the model was fitted on 2"):
        model.predict([[1, 2, 3]])
    assert model.predict(np.zeros((0, 2))).shape == (0,)


@parametrize_fit(ALL_MODELS)
def test_dataframe_columns_are_matched_by_name(fit):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(X, columns=["a", "b"], index=[9, 8, 7, 6, 5, 4])
    model = fit(frame, pandas.Series(Y))
    assert model.predict_raw(frame[["b", "a"]]).tolist() == fit(X, Y).predict_raw(X).tolist()
    with pytest.raises(ValueError, match=r"X lacks the columns \['b'\]"):
        model.predict(frame.rename(columns={"b": "c"}))


def test_float_dataframe_and_array_produce_equal_trees():
    pandas = pytest.importorskip("pandas")
    table, y = np.array([[1.0, 2.5], [3.0, math.nan], [math.nan, 0.5]]), [0, 4, 9]
    frame = pandas.DataFrame(table, columns=["a", "b"])
    model = boostref.decision_tree(frame, y)
    assert model.tree == boostref.decision_tree(table, y).tree
    assert model.predict(frame[["b", "a"]]).tolist() == y


def test_missing_value_sentinels_are_read_as_nan():
    pandas = pytest.importorskip("pandas")
    y = [0, 0, 9]
    tables = [
        [[1], [3], [None]],
        np.ma.masked_equal([[1], [3], [2]], 2),
        pandas.DataFrame({"x": pandas.array([1, 3, None], dtype="Int64")}),
    ]
    for table in tables:
        model = boostref.decision_tree(table, y)
        assert model.predict([[1], [2], [3], [math.nan]]).tolist() == [0, 0, 0, 9]


def test_unseen_validation_label_is_rejected():
    with pytest.raises(ValueError, match="y_val contains the label 2"):
        boostref.gradient_boosting(X, Y, loss="log_loss", X_val=X[:1], y_val=[2])
