"""The CatBoost dialect converts input as the library does, or rejects it by name.

Literal expected values are the outputs of CatBoost 1.2.10.
"""

import numpy as np
import pytest

import boostref
from boostref.dialects.catboost import train

catboost = pytest.importorskip("catboost")
pandas = pytest.importorskip("pandas")
polars = pytest.importorskip("polars")

PARAMS = {"depth": 2, "learning_rate": 1, "iterations": 1, "thread_count": 1}
PARAMS |= {"verbose": False, "allow_writing_files": False}
MULTICLASS = PARAMS | {"loss_function": "MultiClass"}
LOGLOSS = PARAMS | {"loss_function": "Logloss"}


def assert_training_matches_library(params, X, y, sample_weight=None, categorical=(), queries=()):
    """Assert that the dialect has the library's scores, and return both models."""
    model = train(params, X, y, rounds=1, sample_weight=sample_weight, categorical=categorical)
    library_model = catboost.CatBoost(params)
    library_model.fit(X, y, sample_weight=sample_weight, cat_features=list(categorical))
    for table in (X, *queries):
        expected = library_model.predict(table)
        np.testing.assert_allclose(model.predict_raw(table), expected, atol=1e-8)
    return model, library_model


def test_zero_weight_class_has_probability_column():
    model, _ = assert_training_matches_library(MULTICLASS, [[0], [1], [2]], [0, 1, 2], [1, 1, 0])
    assert model.predict_proba([[0]]).shape == (1, 3)


@pytest.mark.parametrize(("params", "class_count"), [(LOGLOSS, 2), (MULTICLASS, 3)])
def test_target_statistics_include_zero_weight_rows(params, class_count):
    X, y = [["abcd"[row % 4]] for row in range(40)], np.arange(40) % 4 % class_count
    assert_training_matches_library(params, X, y, (y != class_count - 1) * 1.0, categorical=[0])


@pytest.mark.parametrize(
    "expected_classes",
    [
        ["9", "10"],
        ["-2", "-1"],
        [".5", "9.", "10"],
        ["8", "+9", "1e1", "0x10"],
        ["8", " 9", "10"],
        ["10", "8", "9 "],
        ["10", "9", "a"],
        ["10", "9", "nan"],
        ["1_0", "9"],
        ["B", "a", "b"],
        [False, True],
        [-1.0, 9.0, 10.0],
    ],
    ids=str,
)
def test_class_order_matches_library(expected_classes, tmp_path):
    y = expected_classes[::-1]
    X = [[row] for row in range(len(y))]
    model, library_model = assert_training_matches_library(
        LOGLOSS if len(y) == 2 else MULTICLASS, X, y
    )
    assert list(model.classes) == list(library_model.classes_) == expected_classes
    boostref.save(model, tmp_path / "model.json")
    assert boostref.load(tmp_path / "model.json").predict(X).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("y", [[0, 2**24, 2**24 + 1], ["0", "1", "1.0"]])
def test_labels_that_are_equal_as_float32_are_rejected(y):
    with pytest.raises(ValueError, match="equal as float32"):
        train(MULTICLASS, [[0], [1], [2]], y, rounds=1)


def test_logloss_rejects_invalid_zero_weight_classes():
    X, options = [[0], [1], [2]], {"rounds": 1, "sample_weight": [1, 1, 0]}
    with pytest.raises(ValueError, match=r"y has \d+ classes"):
        train(LOGLOSS, X, [0, 1, 2], **options)
    with pytest.raises(ValueError, match="boost_from_average"):
        train(LOGLOSS | {"boost_from_average": True}, X, [0, 0, 1], **options)


COLUMNS = {"time": [1_700_000_000 + 50 * row for row in range(6)], "size": [3, 1, 4, 1, 5, 9]}
TABLES = {
    "list": [list(row) for row in zip(*COLUMNS.values())],
    **{
        dtype: np.array(list(COLUMNS.values()), dtype).T
        for dtype in ("int64", "float32", "float64", "object")
    },
    **{
        f"pandas-{dtype}": pandas.DataFrame(COLUMNS, dtype=dtype)
        for dtype in ("int64", "Int64", "Float64", "int64[pyarrow]")
    },
    "polars": polars.DataFrame(COLUMNS),
}


@pytest.mark.parametrize("name", TABLES)
def test_predictions_match_library_for_all_container_pairs(name):
    X, queries = TABLES[name], list(TABLES.values())
    if hasattr(X, "columns"):
        queries.append(X[["size", "time"]])
    assert_training_matches_library(PARAMS, X, [0, 1, 4, 9, 16, 25], queries=queries)


def test_pandas_categories_are_read_by_value():
    frame = pandas.DataFrame({"kind": pandas.Categorical([10, 20, 30] * 5, [30, 10, 20])})
    assert_training_matches_library(PARAMS, frame, [0, 1, 9] * 5, None, [0], queries=[[[30], [2]]])


def test_categories_of_mixed_types_are_rejected():
    with pytest.raises(ValueError, match="compares them as text"):
        train(PARAMS, [[1], ["1"], [2]], [0, 0, 9], rounds=1, categorical=[0])


@pytest.mark.parametrize(
    ("categories", "query"), [([1, 2], "1"), (["1", "2"], 1), (["1", "2"], b"1")]
)
def test_category_type_mismatch_is_rejected_at_prediction(categories, query):
    """The library would match it to the category that has the same text."""
    model = train(PARAMS, [[value] for value in categories], [0, 9], rounds=1, categorical=[0])
    with pytest.raises(ValueError, match="X column 0"):
        model.predict([[query]])


def test_masked_entries_are_rejected():
    X = np.ma.masked_equal([[0.0], [1.0]], 1)
    with pytest.raises(ValueError, match="masked"):
        train(PARAMS, X, [0, 8], rounds=1)
    with pytest.raises(ValueError, match="masked"):
        train(PARAMS, X.data, [0, 8], rounds=1).predict(X)


@pytest.mark.parametrize("thread_count", [None, -1, 2])
def test_logloss_backtracking_above_10000_rows_requires_one_thread(thread_count):
    params = LOGLOSS | {"leaf_estimation_iterations": 2, "thread_count": thread_count}
    X = np.arange(10_001).reshape(-1, 1)
    with pytest.raises(ValueError, match="only thread_count=1 is reproduced"):
        train(params, X, X[:, 0] % 2, rounds=1)


def test_numeric_arrow_dictionary_requires_categorical_argument():
    pyarrow = pytest.importorskip("pyarrow")
    table = pyarrow.table({"id": pyarrow.array([10, 20, 20, 30, 20, 10]).dictionary_encode()})
    X, y = table.to_pandas(types_mapper=pandas.ArrowDtype), [0, 9, 8, 1, 7, 2]
    assert_training_matches_library(PARAMS, X, y, categorical=["id"])
    with pytest.raises(ValueError, match="would split the Arrow dictionary X column 'id'"):
        train(PARAMS, X, y, rounds=1)
