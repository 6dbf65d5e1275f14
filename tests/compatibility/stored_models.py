"""The models that release 0.1.0 saved and pickled, and the rows that each is queried with."""

from functools import partial

import numpy as np
import pytest

import boostref
from tests.compatibility import datasets
from tests.compatibility.fits import FITS

STORED_FIT_IDS = [
    "decision_tree-depth-regression",
    "decision_tree-depth-multiclass",
    "stump-default-binary",
    "k_nearest_neighbours-weighted-regression",
    "k_nearest_neighbours-weighted-multiclass",
    "naive_bayes-weighted-multiclass",
    "linear_regression-default-regression",
    "logistic_regression-default-binary",
    "logistic_regression-default-multiclass",
    "linear_svm-default-binary",
    "linear_svm-default-multiclass",
    "adaboost-record-binary",
    "adaboost-logistic_regression-binary",
    "adaboost-naive_bayes-binary",
    "gradient_boosting-record-multiclass",
    "newton_boosting-early-stopping-binary",
    "histogram_boosting-rare-categories-regression",
    "ordered_boosting-combination-3-regression",
    "ordered_boosting-plain-categories-multiclass",
    "newton_boosting-trees-regression",
    "ordered_boosting-prefix-categories-binary",
    "bagging-out-of-bag-binary",
    "random_forest-out-of-bag-regression",
    "random_forest-samples-multiclass",
    "voting-default-regression",
    "voting-majority-multiclass",
    "voting-weighted-binary",
    "stacking-trees-multiclass",
    "stacking-nested-binary",
    "blending-default-regression",
    "dialects.xgboost-trees-regression",
    "dialects.xgboost-two-class-softmax-binary",
    "dialects.lightgbm-categories-binary",
    "dialects.lightgbm-trees-regression",
    "dialects.catboost-categories-binary",
    "dialects.catboost-trees-regression",
]
LABEL_ROWS = [[0.0], [1.0], [2.0], [3.0]]


def make_frame():
    pandas = pytest.importorskip("pandas")

    days = pandas.to_datetime(["2020-01-01", "2020-01-02", "2020-01-03"] * 4)
    columns = {"day": pandas.Categorical(days), "city": pandas.Categorical(["a", "b"] * 6)}
    return pandas.DataFrame(columns | {"size": [float(index) for index in range(12)]})


def make_time_frame():
    pandas = pytest.importorskip("pandas")

    instants = pandas.date_range("2020-03-01", periods=4, freq="30D", tz="Europe/Paris")
    durations = pandas.to_timedelta([1, 2, 3], unit="h")
    columns = {"instant": list(instants) * 3, "duration": list(durations) * 4}
    return pandas.DataFrame(columns).astype("category")


def make_stored_queries(name):
    if name in FITS:
        return datasets.make_queries(FITS[name].table)
    if name == "numpy-tuple":
        return [[(index, "a", 0.5)] for index in range(4)]
    if name == "frame-times":
        return make_time_frame()
    if name == "frame-estimator":
        return make_frame()[["size"]]
    return make_frame()[["size", "city", "day"]] if name == "frame" else LABEL_ROWS


def train_stored_models():
    """Yield the name and the model of each golden file. Only the recorder calls this."""
    from boostref.ecosystem.estimators import Classifier, Regressor

    for fit_id in STORED_FIT_IDS:
        yield fit_id, FITS[fit_id].train()
    label_pairs = datasets.make_label_pairs() | datasets.make_pickle_only_label_pairs()
    for type_name, (first, second) in label_pairs.items():
        y = np.fromiter([first, first, second, second], dtype=object)
        yield f"labels-{type_name}", boostref.decision_tree(LABEL_ROWS, y, task="classification")
    targets = [0, 9, 3, 1, 8, 4] * 2
    yield "frame", boostref.ordered_boosting(make_frame(), targets, n_estimators=2, max_depth=2)
    yield "estimator", Classifier(boostref.naive_bayes).fit(LABEL_ROWS, ["a", "a", "b", "b"])
    params = {"n_estimators": 2, "min_samples_leaf": 1}
    yield "frame-times", boostref.histogram_boosting(make_time_frame(), targets, **params)
    learner = partial(boostref.k_nearest_neighbours, n_neighbors=np.int64(2))
    estimator = Regressor(boostref.bagging, learner=learner, n_estimators=np.int64(2))
    yield "frame-estimator", estimator.fit(make_frame()[["size"]], targets)
    X = [[(np.int16(index), np.str_("a"), np.float32(0.5))] for index in range(4)]
    yield "numpy-tuple", boostref.histogram_boosting(X, targets[:4], categorical=[0], **params)
