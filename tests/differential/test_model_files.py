"""Imported models against the libraries: random models, and the files of the estimator classes."""

import json

import numpy as np
import pandas as pd
import pytest

import boostref
from boostref.formats.catboost.features import hash_category
from fixtures.generators.models.training import TrainingSetup, train_model
from tests.differential.model_files import OBJECTIVES, compare_model

CATBOOST_OPTIONS = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "body mass": rng.normal(size=90),
            "city": pd.Categorical(rng.choice(["Oslo", "Köln", "Rio"], 90)),
            "zone": pd.Categorical(rng.choice([30, 1, 2], 90), categories=[30, 1, 2]),
        }
    )


def make_labels(frame):
    return (frame["city"] == "Köln").astype(int) + (frame["zone"] == 1) * (frame["body mass"] > -1)


def reorder_categories(frame):
    columns = {name: frame[name].cat.categories[::-1] for name in ("city", "zone")}
    return frame.assign(**{name: frame[name].cat.set_categories(columns[name]) for name in columns})


def convert_to_codes(frame):
    return np.column_stack([frame["body mass"], frame["city"].cat.codes, frame["zone"].cat.codes])


@pytest.mark.parametrize("library", OBJECTIVES)
def test_random_models_equal_the_library(library, tmp_path):
    pytest.importorskip(library)
    assert all(compare_model(library, seed, tmp_path) for seed in range(0, 36, 7))


@pytest.mark.slow
@pytest.mark.parametrize("library", OBJECTIVES)
def test_every_objective_equals_the_library(library, tmp_path):
    pytest.importorskip(library)
    assert all(compare_model(library, seed, tmp_path) for seed in range(len(OBJECTIVES[library])))


def test_lightgbm_classifier_with_pandas_categories(frame, tmp_path):
    lightgbm = pytest.importorskip("lightgbm")
    options = {"min_child_samples": 3, "min_data_per_group": 3, "n_jobs": 1, "verbose": -1}
    estimator = lightgbm.LGBMClassifier(n_estimators=3, **options).fit(frame, make_labels(frame))
    estimator.booster_.save_model(tmp_path / "model.txt")
    model = boostref.import_model(tmp_path / "model.txt")
    assert model.schema.names == ("body_mass", "city", "zone")
    assert model.schema.categories == {1: ("Köln", "Oslo", "Rio"), 2: (30, 1, 2)}
    expected = pytest.approx(estimator.predict_proba(frame), abs=1e-15)
    tables = [reorder_categories(frame), frame.iloc[:, ::-1], frame.astype({"city": str})]
    for table in [*tables, convert_to_codes(frame)]:
        assert model.predict_proba(table) == expected
    unseen = frame.assign(city=frame["city"].cat.rename_categories({"Köln": "Bonn"}))
    assert model.predict_proba(unseen) == pytest.approx(estimator.predict_proba(unseen), abs=1e-15)
    with pytest.raises(ValueError, match="could be labels or ids"):
        model.predict(frame.astype({"zone": int}))


def test_lightgbm_ordered_pandas_category_is_numeric(frame, tmp_path):
    lightgbm = pytest.importorskip("lightgbm")
    frame["zone"] = frame["zone"].cat.as_ordered()
    options = {"min_child_samples": 3, "min_data_per_group": 3, "n_jobs": 1, "verbose": -1}
    estimator = lightgbm.LGBMRegressor(n_estimators=3, **options).fit(frame, make_labels(frame))
    estimator.booster_.save_model(tmp_path / "model.txt")
    actual = boostref.import_model(tmp_path / "model.txt").predict(reorder_categories(frame))
    assert actual.tolist() == estimator.predict(frame).tolist()


def test_xgboost_classifier_with_pandas_categories(frame, tmp_path):
    xgboost = pytest.importorskip("xgboost")
    estimator = xgboost.XGBClassifier(n_estimators=3, enable_categorical=True, n_jobs=1)
    estimator.fit(frame, make_labels(frame)).save_model(tmp_path / "model.json")
    model = boostref.import_model(tmp_path / "model.json")
    assert model.schema.categories == {1: ("Köln", "Oslo", "Rio"), 2: (30, 1, 2)}
    for table in (reorder_categories(frame), convert_to_codes(frame)):
        assert model.predict_proba(table) == pytest.approx(estimator.predict_proba(frame), abs=1e-6)
    with pytest.raises(ValueError, match="'Bonn' in row 0, which did not occur in training"):
        model.predict(frame.assign(city="Bonn"))


def test_xgboost_best_iteration_follows_the_class_that_saved(frame, tmp_path):
    xgboost = pytest.importorskip("xgboost")
    X, y = convert_to_codes(frame), make_labels(frame)
    estimator = xgboost.XGBRegressor(early_stopping_rounds=3, num_parallel_tree=2, n_jobs=1)
    estimator.fit(X, y, eval_set=[(X, (y + y.mean()) / 2)], verbose=False)
    booster = estimator.get_booster()
    assert estimator.predict(X) != pytest.approx(booster.inplace_predict(X), abs=1e-3)
    for owner, expected in [
        (estimator, estimator.predict(X)),
        (booster, booster.inplace_predict(X)),
    ]:
        owner.save_model(tmp_path / "model.json")
        actual = boostref.import_model(tmp_path / "model.json").predict(X)
        assert actual == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("labels", [["no", "yes"], [-1.0, 2.0], [False, True], [7, 9, 10]])
def test_catboost_classifier_with_labels_and_string_categories(labels, frame, tmp_path):
    catboost = pytest.importorskip("catboost")
    y = np.array(labels)[make_labels(frame) % len(labels)]
    estimator = catboost.CatBoostClassifier(4, depth=3, cat_features=[1, 2], **CATBOOST_OPTIONS)
    estimator.fit(frame, y)
    if len(labels) == 2:
        estimator.set_probability_threshold(
            float(np.quantile(estimator.predict_proba(frame)[:, 1], 0.8)) - 1e-4
        )
    estimator.save_model(tmp_path / "model.json", format="json")
    model = boostref.import_model(tmp_path / "model.json")
    assert repr(model.classes) == repr(tuple(labels))
    assert model.predict_proba(frame) == pytest.approx(estimator.predict_proba(frame), abs=1e-14)
    assert model.predict(frame).tolist() == estimator.predict(frame).ravel().tolist()


def test_catboost_category_hash_of_every_length(tmp_path):
    catboost = pytest.importorskip("catboost")
    X = [[("abcdefghijé0123456789" * 10)[:length]] for length in range(200)]
    estimator = catboost.CatBoostRegressor(1, depth=1, one_hot_max_size=255, **CATBOOST_OPTIONS)
    pool = catboost.Pool(X, np.arange(len(X)), cat_features=[0])
    estimator.fit(pool).save_model(tmp_path / "model.json", format="json", pool=pool)
    model = boostref.import_model(tmp_path / "model.json")
    stored_labels = json.loads(model.source)["features_info"]["cat_features_hash"]
    assert len(stored_labels) == len(X)
    assert [
        item for item in stored_labels if hash_category(item["value"]) % 2**32 != item["hash"]
    ] == []
    assert [model.schema.categories[0][0]] in X


@pytest.mark.parametrize(
    ("params", "target"),
    [
        ({"loss_function": "MultiRMSE"}, "pair"),
        ({"simple_ctr": ["Borders:TargetBorderCount=1", "Borders:TargetBorderCount=4"]}, "real"),
    ],
)
def test_catboost_counters_that_the_file_omits_are_rejected(params, target, tmp_path):
    pytest.importorskip("catboost")
    text = train_model(TrainingSetup("catboost", params, target, ("category",), rounds=4)).text
    (tmp_path / "model.json").write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match="because the JSON format omits"):
        boostref.import_model(tmp_path / "model.json")
