"""The LightGBM dialect converts input as the library does, or rejects it by name.

Literal expected values are the outputs of LightGBM 4.7.0.
"""

import math

import numpy as np
import pytest

import boostref
from boostref.dialects.lightgbm import train

lightgbm = pytest.importorskip("lightgbm")
pandas = pytest.importorskip("pandas")
polars = pytest.importorskip("polars")

PARAMS = {"learning_rate": 1, "min_data_in_leaf": 1, "min_data_in_bin": 1}
PARAMS |= {"num_threads": 1, "verbose": -1}
TIMESTAMPS = [1_700_000_000, 1_700_000_001]


def train_dialect_and_library(X, y, params=(), rounds=1, sample_weight=None, categorical=()):
    """Return the dialect's model and the library's."""
    params = PARAMS | dict(params)
    dataset = lightgbm.Dataset(
        X, y, weight=sample_weight, categorical_feature=list(categorical) or "auto"
    )
    options = {"rounds": rounds, "sample_weight": sample_weight, "categorical": categorical}
    return train(params, X, y, **options), lightgbm.train(params, dataset, rounds)


def assert_scores_equal(models, X, expected=None):
    dialect_model, library_model = models
    actual = dialect_model.predict_raw(X)
    np.testing.assert_allclose(actual, library_model.predict(X, raw_score=True), atol=1e-12)
    if expected is not None:
        np.testing.assert_allclose(actual, expected, atol=1e-12)


def make_category_frame(categories=(10, 20, 30)):
    return pandas.DataFrame({"kind": pandas.Categorical([10, 20, 30], categories)})


def test_int64_array_is_cast_to_float32():
    X = np.array([TIMESTAMPS]).T
    assert_scores_equal(train_dialect_and_library(X, [0, 8]), X, [4, 4])


TABLES = {
    **{
        dtype: np.array([TIMESTAMPS], dtype).T
        for dtype in ("int32", "uint64", "float32", "float64", ">f8", "longdouble", "object")
    },
    **{
        f"pandas-{dtype}": pandas.DataFrame({"time": TIMESTAMPS}, dtype=dtype)
        for dtype in ("int32", "int64", "Int64", "Float64", "float32")
    },
    "polars": polars.DataFrame({"time": TIMESTAMPS}),
    "polars-null": polars.DataFrame({"time": [TIMESTAMPS[0], None]}),
    "pandas-null": pandas.DataFrame({"time": [TIMESTAMPS[0], None]}, dtype="Int64"),
}
LISTS = [
    [[TIMESTAMPS[0]], [TIMESTAMPS[1]]],
    [[TIMESTAMPS[0]], [float(TIMESTAMPS[1])]],
    [[None], [float(TIMESTAMPS[1])]],
]


@pytest.mark.parametrize("name", TABLES)
def test_container_combinations_match_library(name):
    models = train_dialect_and_library(TABLES[name], [0, 8])
    for X in [*TABLES.values(), *LISTS]:
        assert_scores_equal(models, X)


@pytest.mark.parametrize("categories", [(10, 20, 30), (30, 5, 10, 20)])
def test_array_is_read_as_pandas_codes_after_categorical_fit(categories, tmp_path):
    frame = make_category_frame(categories)
    dialect_model, library_model = train_dialect_and_library(frame, [0, 0, 9])
    boostref.save(dialect_model, tmp_path / "model.json")
    for model in (dialect_model, boostref.load(tmp_path / "model.json")):
        models = model, library_model
        assert_scores_equal(models, np.array([[30], [categories.index(30)]]), [0, 9])
        assert_scores_equal(models, [[0], [1]])
        assert_scores_equal(models, make_category_frame((20, 30, 10)), [0, 0, 9])


def test_category_ids_are_truncated_at_prediction():
    models = train_dialect_and_library(np.array([[0.0], [1], [2]]), [9, 0, 5], categorical=[0])
    assert_scores_equal(models, np.array([[-0.5, 0.9, 1.5, 2.9, -1, math.inf, math.nan]]).T)


def test_near_zero_and_infinite_queries_match_library():
    zero = float(np.float32(1e-35))
    queries = np.array([[-zero, zero, -2 * zero, math.inf, -math.inf, 1e305]]).T
    assert_scores_equal(train_dialect_and_library(np.array([[-1.0], [0], [1]]), [0, 9, 9]), queries)
    assert_scores_equal(
        train_dialect_and_library(np.array([[1.0], [2], [math.nan]]), [0, 0, 9]), queries
    )


@pytest.mark.parametrize("frame_type", [pandas.DataFrame, polars.DataFrame])
def test_reordered_columns_are_rejected(frame_type):
    frame = frame_type({"a": [0, 1], "b": [5, 5]})
    with pytest.raises(ValueError, match=r"columns \['a', 'b'\] in that order"):
        train(PARAMS, frame, [0, 8], rounds=1).predict(frame[["b", "a"]])


def test_category_dtype_must_match_training():
    frame = make_category_frame()
    integers = frame.astype(int)
    for training, query in [(frame, integers), (integers.to_numpy(), frame)]:
        with pytest.raises(ValueError, match="dtype category in columns"):
            train(PARAMS, training, [0, 0, 9], rounds=1, categorical=[0]).predict(query)


def test_category_id_inexact_in_float32_is_rejected():
    with pytest.raises(ValueError, match="category 16777217 of column 0"):
        train(PARAMS, np.array([[2**24], [2**24 + 1]]), [0, 8], rounds=1, categorical=[0])


def test_integer_column_name_is_rejected_in_categorical():
    with pytest.raises(ValueError, match="categorical contains 10"):
        train(PARAMS, pandas.DataFrame({10: [0, 1, 2]}), [0, 6, 0], rounds=1, categorical=[10])


def test_masked_entries_are_rejected():
    X = np.ma.masked_equal([[0.0], [1.0]], 1)
    with pytest.raises(ValueError, match="masked"):
        train(PARAMS, X, [0, 8], rounds=1)
    with pytest.raises(ValueError, match="masked"):
        train(PARAMS, X.data, [0, 8], rounds=1).predict(X)


@pytest.mark.parametrize(
    ("params", "class_count", "zero_weight_class"),
    [
        ({"objective": "multiclass", "num_class": 3}, 3, 2),
        ({"objective": "multiclass", "num_class": 3, "feature_fraction": 0.5}, 3, 0),
        ({"objective": "multiclass", "num_class": 2, "boost_from_average": False}, 2, 1),
        ({"objective": "binary", "boost_from_average": False}, 2, 0),
        ({"objective": "binary", "is_unbalance": True}, 2, None),
    ],
)
def test_zero_weight_rows_preserve_class_labels(params, class_count, zero_weight_class):
    X = np.random.default_rng(0).normal(size=(60, 4))
    y = np.arange(60) % 7 % class_count
    weights = np.where((y == zero_weight_class) | (X[:, 0] > 1), 0.0, 1.0)
    models = train_dialect_and_library(X, y, params | {"learning_rate": 0.3}, 3, weights)
    assert models[0].classes == tuple(range(class_count))
    assert_scores_equal(models, X)


GOSS = {"boosting": "goss", "learning_rate": 1}
GOSS_TABLE = np.arange(2300.0).reshape(-1, 1)


@pytest.mark.parametrize("name", ["num_threads", "num_thread", "nthread", "nthreads", "n_jobs"])
@pytest.mark.parametrize("thread_count", [-1, 0, 2])
def test_goss_rejects_thread_count_other_than_one(name, thread_count):
    with pytest.raises(ValueError, match=f"only num_threads=1 is reproduced, not {thread_count}"):
        train(GOSS | {name: thread_count}, GOSS_TABLE, GOSS_TABLE[:, 0], rounds=2)


@pytest.mark.parametrize("params", [{}, {"n_jobs": None}])
def test_goss_rejects_omitted_thread_count(params):
    with pytest.raises(ValueError, match="only num_threads=1 is reproduced, not the default"):
        train(GOSS | params, GOSS_TABLE, GOSS_TABLE[:, 0], rounds=2)


def test_goss_on_one_thread_matches_library():
    assert_scores_equal(
        train_dialect_and_library(GOSS_TABLE, GOSS_TABLE[:, 0], GOSS, 2), GOSS_TABLE
    )


@pytest.mark.parametrize("thread_count", [None, 2])
def test_goss_on_one_row_block_accepts_any_thread_count(thread_count):
    X = GOSS_TABLE[:1024]
    assert_scores_equal(
        train_dialect_and_library(X, X[:, 0], GOSS | {"num_threads": thread_count}, 2), X
    )


@pytest.mark.parametrize(("values", "other_zero"), [([0, 1], False), ([False, True], 0)])
def test_boolean_and_integer_categories_are_not_interchangeable(values, other_zero):
    X, other_X = (
        pandas.DataFrame({"kind": pandas.Categorical(column)}) for column in (values, [other_zero])
    )
    dialect_model, library_model = models = train_dialect_and_library(X, [0, 8])
    assert_scores_equal(models, X, [0, 8])
    assert library_model.predict(other_X) == pytest.approx([8])
    with pytest.raises(ValueError, match=r"X column 'kind'.*bool"):
        dialect_model.predict(other_X)
