"""The dialects match their libraries with typical parameters and typical column types."""

import numpy as np
import pytest

from boostref import dialects
from tests.differential import test_catboost_dialect, test_xgboost
from tests.differential.problems import ProblemRng

ROUNDS = 3


def make_table(row_count=120):
    """Return one-hot, integer, constant, sparse, partly missing and continuous columns."""
    rng, rows = ProblemRng(7), []
    for _ in range(row_count):
        one_hot = np.eye(5)[rng.draw_index(5)]
        sparse, partly_missing = (
            rng.draw_choice(0, 0, 0, rng.draw_normal()),
            rng.draw_choice(np.nan, rng.draw_normal()),
        )
        rows.append([*one_hot, rng.draw_index(9), 2, sparse, partly_missing, rng.draw_normal()])
    X = np.array(rows)
    y = 3 * X[:, 1] + X[:, 5] / 3 + X[:, 9] + [rng.draw_normal() for _ in rows]
    weights = np.array([rng.draw_choice(0, 1, 1, 0.3, 2.7) for _ in rows], float)
    return X, y, weights


X, TARGETS, WEIGHTS = make_table()
LABELS = (TARGETS > 3).astype(int)


def test_lightgbm_accepts_scikit_learn_parameters():
    lightgbm = pytest.importorskip("lightgbm")
    default_params = lightgbm.LGBMClassifier(
        objective="binary", n_estimators=ROUNDS, n_jobs=1
    ).get_params()
    params = default_params | {"seed": 4, "random_state": 4, "colsample_bytree": 0.7, "verbose": -1}
    library_model = lightgbm.train(params, lightgbm.Dataset(X, LABELS, weight=WEIGHTS))
    dialect_model = dialects.lightgbm.train(params, X, LABELS, rounds=ROUNDS, sample_weight=WEIGHTS)
    np.testing.assert_array_equal(
        dialect_model.predict_raw(X), library_model.predict(X, raw_score=True)
    )


@pytest.mark.parametrize("names", [list("ihgfedcba"), range(-4, 5)], ids=["strings", "negative"])
def test_lightgbm_uses_pandas_codes_as_category_ids(names):
    lightgbm, pandas = pytest.importorskip("lightgbm"), pytest.importorskip("pandas")
    kinds = pandas.Categorical.from_codes(X[:, 5].astype(int), names)
    frame = pandas.DataFrame({"size": X[:, 1], "kind": kinds})
    params = {
        "min_data_in_leaf": 5,
        "min_data_per_group": 5,
        "cat_smooth": 2,
        "num_threads": 1,
        "verbose": -1,
    }
    library_model = lightgbm.train(params, lightgbm.Dataset(frame, TARGETS), ROUNDS)
    dialect_model = dialects.lightgbm.train(params, frame, TARGETS, rounds=ROUNDS)
    assert dialect_model.importance()[1] > 0
    np.testing.assert_array_equal(dialect_model.predict(frame), library_model.predict(frame))
    with pytest.raises(ValueError, match="codes of X column 'kind'"):
        dialects.lightgbm.train(params, frame.assign(kind=kinds.as_ordered()), TARGETS, rounds=1)


@pytest.mark.filterwarnings("ignore:(?s).*are not used")
@pytest.mark.parametrize("tree_method", ["hist", "approx", "exact"])
@pytest.mark.parametrize("objective", ["binary:logistic", "reg:squarederror"])
def test_xgboost_matches_library_with_scale_pos_weight(objective, tree_method):
    test_xgboost.require_dialect_version()
    import xgboost

    params = {"objective": objective, "tree_method": tree_method, "scale_pos_weight": 2.3}
    params |= {"n_estimators": ROUNDS, "silent": 1, "eval_metric": "auc", "nthread": 1}
    library_model = xgboost.train(params, xgboost.DMatrix(X, LABELS, weight=WEIGHTS), ROUNDS)
    dialect_model = dialects.xgboost.train(params, X, LABELS, rounds=ROUNDS, sample_weight=WEIGHTS)
    expected = library_model.predict(xgboost.DMatrix(X), output_margin=True)
    np.testing.assert_allclose(
        dialect_model.predict_raw(X), expected, atol=1e-5
    )  # It sums in float32.


def test_catboost_matches_library_with_string_labels():
    test_catboost_dialect.require_dialect_version()
    import catboost

    params = {"loss_function": "Logloss", "n_estimators": ROUNDS, "eval_metric": "AUC"}
    params |= {"thread_count": 1, "allow_writing_files": False, "verbose": False}
    string_labels = np.array(["yes", "no"])[LABELS]
    library_model = catboost.CatBoost(params).fit(X, string_labels, sample_weight=WEIGHTS)
    dialect_model = dialects.catboost.train(
        params, X, string_labels, rounds=ROUNDS, sample_weight=WEIGHTS
    )
    np.testing.assert_allclose(
        dialect_model.predict_raw(X), library_model.predict(X), atol=1e-8
    )  # The documented bound.
